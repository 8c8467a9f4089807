/* Fuzzes the rewriter with a whole ELF file, which it loads, shuffles and instruments, all in memory. */
#include "binary/elf/extension.h"
#include "binary/elf/origin.h"
#include "fuzz.h"
#include "jobs/record/instrument.h"
#include "rewrite/emit/emit.h"
#include "rewrite/layout/layout.h"

static void ignore_progress(const char *activity, const char *subject, size_t done, size_t total)
{
    (void)activity, (void)subject, (void)done, (void)total;
}

static bool has_address_map(const struct image *image)
{
    struct origin_header header;
    origin_range_vector ranges = {0};
    bool is_read = succeeds(image_read_origin(image, &header, &ranges));
    vector_deinit(&ranges);
    return is_read;
}

static void check_output(const byte_buffer *file)
{
    struct image output;
    require(succeeds(image_open_memory("output", buffer_span(file, 0), &output)), "the output can be opened");
    require(has_address_map(&output), "the output has an address map");
    image_close(&output);
}

static void shuffle(const struct image *image)
{
    struct program program;
    if (!succeeds(program_load(image, &program)))
        return;
    index_vector functions = {0};
    struct plan plan;
    byte_buffer file = {0};
    select_functions(&(struct selection){0}, &program, NULL, SELECT_ALL, &functions);
    plan_init(&program, functions.count, &plan);
    lay_out_at_random(image->file.size, &functions, &plan);
    plan_patches(&plan);
    if (succeeds(emit_file(&plan, NULL, &file)))
        check_output(&file);
    vector_deinit(&file);
    plan_deinit(&plan);
    vector_deinit(&functions);
    program_deinit(&program);
}

static void instrument(const struct image *image)
{
    const struct instrument_options options = {.selection = &(struct selection){0},
                                               .listener = &(struct listener){.progress = ignore_progress},
                                               .is_exact = image->file.size % 2};
    struct instrument_summary summary;
    byte_buffer file = {0};
    if (succeeds(instrument_image(image, &options, &file, &summary)))
        check_output(&file);
    vector_deinit(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct image image;
    if (!succeeds(image_open_memory("input", (struct span){bytes, size, 0}, &image)))
        return 0;
    if (image_is_rewritten(&image)) {
        has_address_map(&image);
    } else if (succeeds(image_check_extensible(&image))) {
        shuffle(&image);
        instrument(&image);
    }
    image_close(&image);
    return 0;
}
