/* Keeps the tuner's files, and writes their variants into its scratch folder. */
#include "base/files/file.h"
#include "base/files/scratch.h"
#include "base/memory.h"
#include "jobs/files/input.h"
#include "jobs/files/output.h"
#include "jobs/optimize/heap_advice.h"
#include "jobs/read/profiles.h"
#include "jobs/tune/tuner.h"
#include "rewrite/emit/emit.h"

#include <sys/stat.h>

enum {
    TLB_REACH = 256 << 10 /* this much code fits the first-level iTLB even on small pages */
};

void tuner_explain(struct tuner *tuner, enum choice choice, const char *format, ...)
{
    struct finding *finding = &tuner->tuning->findings[choice];
    va_list arguments;
    va_start(arguments, format);
    if (!finding->reason)
        finding->reason = text_format_list(format, arguments);
    va_end(arguments);
}

struct error *tuner_init(const struct optimize_options *options, struct tuning *tuning, struct tuner *tuner)
{
    *tuning = (struct tuning){0};
    *tuner = (struct tuner){options, tuning};
    for (enum choice choice = 0; choice < CHOICES; choice++) {
        if (!choice_is_given(&options->settings, choice))
            continue;
        tuning->findings[choice].is_kept = choice != CHOICE_LARGER_BUDGET;
        tuner_explain(tuner, choice,
                      choice == CHOICE_LARGER_BUDGET ? "the budget that was given is kept" : "it was given");
    }
    if (!kernel_offers_huge_pages()) {
        tuner_explain(tuner, CHOICE_HUGE_HEAP, "transparent huge pages are off on this machine");
        tuner_explain(tuner, CHOICE_HUGE_PAGES, "transparent huge pages are off on this machine");
    }
    return scratch_create_folder(NULL, &tuner->scratch);
}

static void tuned_file_deinit(struct tuned_file *file)
{
    for (choice_set choices = 0; choices < CHOICE_SETS; choices++)
        free(file->variants[choices].path);
    free(file->path);
    free(file->profile);
}

void tuner_deinit(struct tuner *tuner)
{
    vector_for_each (file, &tuner->files)
        tuned_file_deinit(file);
    vector_deinit(&tuner->files);
    if (tuner->scratch)
        scratch_remove(tuner->scratch);
    free(tuner->scratch);
}

void tuning_deinit(struct tuning *tuning)
{
    for (enum choice choice = 0; choice < CHOICES; choice++)
        free(tuning->findings[choice].reason);
    free(tuning->obstacle);
}

/* Writes the optimizer's present plan as the variant with these choices. */
static struct error *write_variant(const struct tuner *tuner, struct tuned_file *file, choice_set choices,
                                   struct optimizer *optimizer)
{
    byte_buffer bytes = {0};
    char *path = text_format("%s/%td-%u", tuner->scratch, file - tuner->files.items, choices);
    tuner->options->training.listener->progress("writing variants of", file->path, choices, CHOICE_SETS);
    struct error *error = optimizer_emit(optimizer, &bytes);
    if (!error)
        error = file_write(path, buffer_span(&bytes, 0), S_IRWXU);
    vector_deinit(&bytes);
    file->variants[choices].path = path;
    return error;
}

/* The passes that a budget limits add blocks, so plans with as many blocks did not differ by their budgets. */
static size_t count_blocks(const struct plan *plan)
{
    size_t count = 0;
    vector_for_each (function, &plan->functions)
        count += function->blocks.count;
    return count;
}

/* Every file gets --huge-pages or none does, and only the first is large enough to make them pay. */
static void rule_out_huge_pages(struct tuner *tuner, const struct optimizer *optimizer, const struct tuned_input *input)
{
    if (tuner->files.count == 1 && input->summary.bytes_moved < TLB_REACH)
        tuner_explain(tuner, CHOICE_HUGE_PAGES, "the hot code is too small for it");
    if (!can_run_startup_code(&optimizer->image))
        tuner_explain(tuner, CHOICE_HUGE_PAGES, "%s has no DT_INIT function", input->path);
}

/* The choices that are still open, and may change the file. The optimizer has the plan without choices. */
static choice_set choices_to_try(const struct tuner *tuner, const struct optimizer *optimizer)
{
    choice_set choices = 0;
    for (enum choice choice = 0; choice < CHOICES; choice++)
        choices |= tuner->tuning->findings[choice].reason ? 0 : only(choice);
    if (!optimizer->plan.prefaults)
        choices &= ~only(CHOICE_NO_PREFAULT);
    if (choices & only(CHOICE_HUGE_HEAP) && optimizer_huge_heap_obstacle(optimizer))
        choices &= ~only(CHOICE_HUGE_HEAP);
    return choices;
}

static void write_single_choices(struct tuner *tuner, struct tuned_file *file, struct optimizer *optimizer)
{
    const choice_set choices = choices_to_try(tuner, optimizer);
    const size_t usual_blocks = count_blocks(&optimizer->plan);
    optimizer->listener = &quiet_listener; /* each variant would repeat the first one's warnings */
    for (enum choice choice = 0; choice < CHOICES; choice++) {
        if (!(choices & only(choice)))
            continue;
        const struct optimizer_settings settings = settings_with_choices(&tuner->options->settings, only(choice));
        optimizer_plan_again(optimizer, &settings, &file->variants[only(choice)].summary);
        if (choice == CHOICE_LARGER_BUDGET && count_blocks(&optimizer->plan) == usual_blocks)
            continue;
        struct error *error = write_variant(tuner, file, only(choice), optimizer);
        if (error)
            tuner_explain(tuner, choice, "it cannot be written: %s", error->message);
        error_destroy(error);
        file->affected_by |= only(choice);
    }
    optimizer->settings = &tuner->options->settings;
}

struct error *tuner_add(struct tuner *tuner, struct optimizer *optimizer, const struct tuned_input *input)
{
    vector_push(&tuner->files,
                (struct tuned_file){text_copy(input->path), text_copy(input->profile), sha256_of(optimizer->image.file),
                                    input->share, .variants[0].summary = input->summary,
                                    .may_be_dropped = input->may_be_dropped});
    struct tuned_file *file = vector_last(&tuner->files);
    struct error *error = write_variant(tuner, file, 0, optimizer);
    if (error) {
        tuned_file_deinit(file);
        tuner->files.count--;
        return error;
    }
    rule_out_huge_pages(tuner, optimizer, input);
    write_single_choices(tuner, file, optimizer);
    return NULL;
}

/* Tuning takes minutes, in which an upgrade may replace a file. */
static struct error *check_unchanged(const struct tuned_file *file, const struct image *original)
{
    const struct sha256 hash = sha256_of(original->file);
    return sha256_equal(&hash, &file->hash) ? NULL
                                            : error_create("%s: changed while it was tuned; try again", file->path);
}

static struct error *load_and_write(const struct tuner *tuner, struct tuned_file *file, choice_set choices,
                                    struct optimizer *optimizer)
{
    const text_vector paths = {&file->profile, 1};
    TRY(check_unchanged(file, &optimizer->image));
    TRY(optimizer_load(optimizer));
    TRY(read_profiles(&(struct profile_sources){&paths, NULL, &quiet_listener}, &optimizer->program,
                      &optimizer->profile));
    optimizer->matched_share = file->variants[0].summary.matched_share;
    TRY(optimizer_plan(optimizer, &file->variants[choices].summary));
    return write_variant(tuner, file, choices, optimizer);
}

struct error *tuner_combine(struct tuner *tuner, choice_set choices)
{
    vector_for_each (file, &tuner->files) {
        if (variant_for(file, choices)->path)
            continue;
        const struct optimizer_settings settings = settings_with_choices(&tuner->options->settings, choices);
        struct optimizer optimizer;
        struct error *error = optimizer_init(file->path, &settings, &quiet_listener, &optimizer);
        if (!error)
            error = load_and_write(tuner, file, choices & file->affected_by, &optimizer);
        optimizer_deinit(&optimizer);
        release_free_memory();
        TRY(error);
    }
    return NULL;
}

struct error *tuner_write(const struct tuner *tuner, const struct tuned_file *file, const char *output,
                          struct image *original, struct optimize_summary *summary)
{
    const struct variant *variant = variant_for(file, tuner->chosen);
    struct span contents;
    *original = (struct image){0};
    *summary = variant->summary;
    TRY(open_input(file->path, original));
    TRY(check_unchanged(file, original));
    TRY(file_map(variant->path, &contents));
    const byte_buffer bytes = {(uint8_t *)contents.bytes, contents.size};
    struct error *error = write_output(original, output, &bytes, tuner->options->training.listener);
    file_unmap(contents);
    return error;
}
