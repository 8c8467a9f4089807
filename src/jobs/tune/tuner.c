/* Sets up the two races, and turns their verdicts into choices and reasons. */
#include "jobs/tune/tuner.h"

#include "base/memory.h"
#include "jobs/tune/race.h"

#define REPEAT_ADVICE "give a command that can be repeated (as `make -B` can), or reset its work with --prepare"

/* A later run has skipped the work if it takes less than this share of the training run's CPU time, and less than the
 * fastest processor needs for the profile's instructions. The first alone would not do, since counting can be slow. */
static const double LITTLE_WORK = 0.25;
static const double MOST_INSTRUCTIONS_PER_SECOND = 2e10;

/* --huge-heap can pay only if there are this many times more page faults without it. */
static const double FEWER_FAULTS = 1.05;

static const char *const why_no_file_changes[CHOICES] = {
    [CHOICE_HUGE_HEAP] = "no file has calls of glibc's malloc, new or mmap that can be hooked",
    [CHOICE_HUGE_PAGES] = "it changes no file",
    [CHOICE_LARGER_BUDGET] = "it gives the same code",
    [CHOICE_NO_PREFAULT] = "no file has enough relocated data to be prefaulted",
};

/* The first race has one question for each of these. */
static choice_set open_choices(struct tuner *tuner)
{
    choice_set affecting = 0;
    choice_set open = 0;
    vector_for_each (file, &tuner->files)
        affecting |= file->affected_by;
    for (enum choice choice = 0; choice < CHOICES; choice++) {
        if (!(affecting & only(choice)))
            tuner_explain(tuner, choice, "%s", why_no_file_changes[choice]);
        open |= tuner->tuning->findings[choice].reason ? 0 : only(choice);
    }
    return open;
}

static struct error *check_repeats_work(const struct race *race, const struct outcome *training)
{
    const struct outcome *again = comparer_reference(race->comparer);
    double instructions = 0;
    vector_for_each (file, &race->tuner->files)
        instructions += (double)file->variants[0].summary.forecast.instructions;
    if (again->status || again->load_status)
        return error_create("it failed with status %d", again->status ? again->status : again->load_status);
    if (again->cpu_seconds < LITTLE_WORK * training->cpu_seconds &&
        again->cpu_seconds < instructions / MOST_INSTRUCTIONS_PER_SECOND)
        return error_create("it did little work");
    return NULL;
}

/* Returns whether the command could be measured. If not, it notes why. */
static bool try_race(struct tuner *tuner, struct race *race, struct replayed_input *input,
                     const struct outcome *training)
{
    struct error *error = race_start(race, input);
    if (!error)
        error = check_repeats_work(race, training);
    if (!error)
        error = race_run(race);
    if (!error)
        return true;
    tuner->tuning->obstacle =
        text_format("the command could not be measured when it ran again (%s); " REPEAT_ADVICE, error->message);
    tuner->options->training.listener->warn("%s", tuner->tuning->obstacle);
    error_destroy(error);
    return false;
}

static bool verdict_keeps(enum gain_verdict verdict)
{
    return verdict == VERDICT_PAYS || verdict == VERDICT_LIKELY;
}

/* Why a choice must not be made whatever its verdict; or NULL. */
static const char *find_veto(const struct race *race, enum choice choice, const struct question *question)
{
    if (race_takes_too_much_memory(race, question->side, question->other))
        return "it takes more than 15% more memory than the original";
    if (!verdict_keeps(question->verdict) || race->tuner->options->tune->metric)
        return NULL;
    if (race_estimate(race, question->side, question->other, MEASURE_SECONDS).high < 1)
        return "it saves CPU time, but the command takes longer";
    if (choice == CHOICE_HUGE_HEAP &&
        race_estimate(race, question->side, question->other, MEASURE_PAGE_FAULTS).value < FEWER_FAULTS)
        return "it saves no page faults";
    return NULL;
}

static void decide_choice(struct tuner *tuner, const struct race *race, enum choice choice,
                          const struct question *question)
{
    static const char *const reasons[] = {
        [VERDICT_PAYS] = "it pays",
        [VERDICT_LIKELY] = "it most likely pays, though the noise leaves some doubt",
        [VERDICT_UNPROVEN] = "no gain stands out from the noise",
        [VERDICT_USELESS] = "it does not pay",
    };
    struct finding *finding = &tuner->tuning->findings[choice];
    const char *difference = comparer_difference(race->comparer, question->side);
    if (difference) {
        tuner_explain(tuner, choice, "the command behaves differently with it: %s", difference);
        return;
    }
    finding->measurement = race_measurement(race, question->side, question->other);
    const char *veto = find_veto(race, choice, question);
    const bool saves_memory = choice == CHOICE_NO_PREFAULT && finding->measurement.memory <= MEMORY_LIMIT &&
                              race_measurement(race, LEADING_SIDE, ORIGINAL_SIDE).memory > MEMORY_LIMIT;
    finding->is_kept = saves_memory || (!veto && verdict_keeps(question->verdict));
    tuner->chosen |= finding->is_kept ? only(choice) : 0;
    tuner_explain(tuner, choice, "%s",
                  saves_memory ? "prefaulting takes more than 15% more memory than the original"
                  : veto       ? veto
                               : reasons[question->verdict]);
}

/* The kept choice with the largest gain, as a set; the empty set if none was kept. */
static choice_set best_choice(const struct tuner *tuner)
{
    choice_set best = 0;
    double best_speedup = 0;
    for (enum choice choice = 0; choice < CHOICES; choice++) {
        const double speedup = tuner->tuning->findings[choice].measurement.speedup.value;
        if (tuner->chosen & only(choice) && speedup > best_speedup) {
            best = only(choice);
            best_speedup = speedup;
        }
    }
    return best;
}

static void take_total(struct tuner *tuner, const struct race *race, size_t side)
{
    tuner->tuning->total = race_measurement(race, side, ORIGINAL_SIDE);
    tuner->tuning->has_compared_output = comparer_compares_output(race->comparer);
}

/* The only file of a bundle needs no second race: the original side is the one without it. */
static struct tuned_file *lone_droppable_file(const struct tuner *tuner)
{
    return tuner->files.count == 1 && tuner->files.items[0].may_be_dropped ? tuner->files.items : NULL;
}

static struct error *decide_first_race(struct tuner *tuner, const struct race *race, choice_set open)
{
    const char *difference = comparer_difference(race->comparer, LEADING_SIDE);
    if (difference)
        return error_create(
            "%s: was not written, since the command behaves differently with it (%s); if only an output "
            "that depends on speed or addresses differs, give --ignore-output",
            tuner->options->output, difference);
    const struct question *question = race->questions.items;
    size_t sides[CHOICE_SETS] = {LEADING_SIDE};
    for (enum choice choice = 0; choice < CHOICES; choice++) {
        if (open & only(choice)) {
            sides[only(choice)] = question->side;
            decide_choice(tuner, race, choice, question++);
        }
    }
    take_total(tuner, race, sides[best_choice(tuner)]);
    struct tuned_file *file = lone_droppable_file(tuner);
    if (file) {
        file->gain = tuner->tuning->total;
        file->is_dropped = !tuner->chosen && race_shows_useless(race, LEADING_SIDE, ORIGINAL_SIDE, file);
    }
    return NULL;
}

/* The leading side has no choices, and each further side has one. */
static struct error *race_single_choices(struct tuner *tuner, struct replayed_input *input,
                                         const struct outcome *training)
{
    const choice_set open = open_choices(tuner);
    struct race race;
    race_init(tuner, &race);
    race_add_side(&race, 0, NULL);
    for (enum choice choice = 0; choice < CHOICES; choice++)
        if (open & only(choice))
            vector_push(&race.questions, (struct question){race_add_side(&race, only(choice), NULL), LEADING_SIDE});
    if (lone_droppable_file(tuner))
        vector_push(&race.questions, (struct question){LEADING_SIDE, ORIGINAL_SIDE, lone_droppable_file(tuner)});
    struct error *error = try_race(tuner, &race, input, training) ? decide_first_race(tuner, &race, open) : NULL;
    race_deinit(&race);
    return error;
}

/* Gives up all choices but the best one. */
static void fall_back(struct tuner *tuner, const char *cause)
{
    const choice_set best = best_choice(tuner);
    for (enum choice choice = 0; choice < CHOICES; choice++) {
        struct finding *finding = &tuner->tuning->findings[choice];
        if (!(tuner->chosen & ~best & only(choice)))
            continue;
        free(finding->reason);
        finding->reason = text_format("it pays alone, but the combination with the better choices %s", cause);
        finding->is_kept = false;
    }
    tuner->chosen = best;
}

/* Each file was measured with all others in place. Two files that hook the same heap can stand in for each other, so
 * only one of those may go: the one with the smaller share. */
static void drop_useless_files(struct tuner *tuner, const struct race *race)
{
    const bool has_hooks = tuner->tuning->findings[CHOICE_HUGE_HEAP].is_kept;
    bool may_drop = true;
    for (size_t i = race->questions.count; i--;) {
        const struct question *question = &race->questions.items[i];
        if (!question->file)
            continue;
        question->file->gain = race_measurement(race, LEADING_SIDE, question->other);
        question->file->is_dropped =
            may_drop && race_shows_useless(race, LEADING_SIDE, question->other, question->file);
        may_drop &= !(has_hooks && question->file->is_dropped);
    }
    bool is_any_left = false;
    vector_for_each (file, &tuner->files)
        is_any_left |= !file->is_dropped;
    if (!is_any_left && tuner->tuning->total.speedup.low > 1) /* the files gain together, so the largest stays */
        tuner->files.items[0].is_dropped = false;
}

/* `best` is the side with only the best choice, which is the leading one if there is no other choice. */
static void decide_second_race(struct tuner *tuner, const struct race *race, size_t best)
{
    if (comparer_difference(race->comparer, LEADING_SIDE))
        fall_back(tuner, "makes the command behave differently");
    else if (race_takes_too_much_memory(race, LEADING_SIDE, best))
        fall_back(tuner, "takes too much memory");
    else if (race_measurement(race, LEADING_SIDE, best).speedup.high < 1)
        fall_back(tuner, "is slower");
    else {
        take_total(tuner, race, LEADING_SIDE);
        drop_useless_files(tuner, race);
    }
}

/* The leading side has all choices that were kept. It runs against the best one alone, and against itself without each
 * file that may be dropped. */
static struct error *race_combination(struct tuner *tuner, struct replayed_input *input, const struct outcome *training)
{
    struct race race;
    TRY(tuner_combine(tuner, tuner->chosen));
    race_init(tuner, &race);
    size_t best = race_add_side(&race, tuner->chosen, NULL);
    if (tuner->chosen != best_choice(tuner)) {
        best = race_add_side(&race, best_choice(tuner), NULL);
        vector_push(&race.questions, (struct question){LEADING_SIDE, best});
    }
    vector_for_each (file, &tuner->files)
        if (file->may_be_dropped && tuner->files.count > 1)
            vector_push(&race.questions,
                        (struct question){LEADING_SIDE, race_add_side(&race, tuner->chosen, file), file});
    if (race.questions.count) {
        tuner->options->training.listener->note("measuring the final choice, and what each part adds to it");
        if (try_race(tuner, &race, input, training))
            decide_second_race(tuner, &race, best);
        else
            fall_back(tuner, "could not be measured");
    }
    race_deinit(&race);
    return NULL;
}

struct error *tuner_choose(struct tuner *tuner, struct replayed_input *input, const struct outcome *training)
{
    struct tuning *tuning = tuner->tuning;
    const struct training *work = &tuner->options->training;
    tuning->has_begun = true;
    release_free_memory();
    if (training->was_interrupted) {
        tuning->obstacle =
            text_copy("the training was interrupted; tuning needs a command, or a --load, that ends by itself");
    } else {
        work->listener->note("running %s many times, to tune", work->workload.command[0]);
        TRY(race_single_choices(tuner, input, training));
    }
    for (enum choice choice = 0; choice < CHOICES; choice++)
        tuner_explain(tuner, choice, "it was not measured");
    return tuning->obstacle ? NULL : race_combination(tuner, input, training);
}
