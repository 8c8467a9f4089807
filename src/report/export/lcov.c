/* Writes lcov's tracefile format, by joining the blocks' counts with the DWARF line table. Within one function, a line
 * ran as often as its busiest block. Its counts in different functions, as with inlined code and templates, add up. */
#include "report/export/lcov.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "report/counts_report.h"
#include "report/names.h"
#include "rewrite/program/program.h"
#include "symbolize/source.h"

#include <inttypes.h>
#include <string.h>

/* The count of one block of a source line; or, if it has a `name`, the calls of the function that starts at that
 * line. */
struct hit {
    const char *file;
    char *name;
    uint64_t line;
    uint64_t function; /* identifies the function: its module's number << 48 | its address */
    uint64_t count;
};

struct placed_count {
    uint64_t address;
    uint64_t end;
    uint64_t count;
    const struct counted_function *function;
};

struct coverage {
    text_vector files;
    VECTOR(struct hit) hits;
    VECTOR(struct placed_count) blocks; /* of the module being read */
    struct source_map sources;          /* of the module being read */
    uint64_t module_number;
};

static const char *intern_file(struct coverage *coverage, const char *name)
{
    char *path = printable(name);
    for (size_t i = coverage->files.count; i-- > 0;) {
        if (strcmp(coverage->files.items[i], path) == 0) {
            free(path);
            return coverage->files.items[i];
        }
    }
    vector_push(&coverage->files, path);
    return path;
}

/* Adds the hit for a function's calls. If the file is stripped, the name comes from its debug file. */
static void add_function_hit(struct coverage *coverage, struct hit hit, const struct counted_function *function)
{
    const struct symbol *symbol =
        *function->name ? NULL : source_map_function_at(&coverage->sources, function->address);
    char *name = function_display_name(symbol ? symbol->name : function->name, function->address);
    hit.name = printable(name);
    hit.count = function->calls;
    vector_push(&coverage->hits, hit);
    free(name);
}

/* Adds a hit for each block that overlaps a row of the line table. A row with no bytes of its own, as for a function's
 * opening line, takes the count of the block at its address. */
static void add_row(struct coverage *coverage, struct hit hit, uint64_t start, uint64_t end, bool is_first_there)
{
    const struct placed_count *block = vector_floor(&coverage->blocks, start);
    const struct placed_count *last = coverage->blocks.items + coverage->blocks.count;
    for (; block && block < last && block->address < max_u64(end, start + 1); block++) {
        if (block->end <= start)
            continue;
        hit.function = coverage->module_number << 48 | block->function->address;
        hit.count = block->count;
        vector_push(&coverage->hits, hit);
        if (is_first_there && block->address == start && start == block->function->address)
            add_function_hit(coverage, hit, block->function);
    }
}

static void add_rows(struct coverage *coverage, const source_line_vector *lines)
{
    const char *last_file = NULL;
    struct hit hit = {0};
    uint64_t previous = 0;
    for (size_t i = 0; i + 1 < lines->count; i++) {
        const struct source_line *row = &lines->items[i];
        if (!row->file || !row->line)
            continue;
        if (row->file != last_file)
            hit.file = intern_file(coverage, last_file = row->file);
        hit.line = row->line;
        add_row(coverage, hit, row->address, row[1].address, row->address != previous);
        previous = row->address;
    }
}

static struct error *add_lines(struct coverage *coverage, const char *path)
{
    TRY(source_map_open(path, &coverage->sources));
    size_t hits_before = coverage->hits.count;
    source_line_vector lines = {0};
    dwarf_index_list_lines(source_map_index(&coverage->sources), &lines);
    add_rows(coverage, &lines);
    vector_deinit(&lines);
    source_map_close(&coverage->sources);
    if (coverage->hits.count == hits_before)
        return error_create("%s: has no debug information; build it with -g, or install its debug package", path);
    return NULL;
}

static struct error *add_module(struct coverage *coverage, const struct module *module)
{
    TRY(check_same_build(module));
    counted_function_vector functions = {0};
    struct error *error = module_read_functions(module, true, &functions);
    coverage->module_number++;
    coverage->blocks.count = 0;
    vector_for_each (function, &functions)
        vector_for_each (block, &function->blocks)
            vector_push(&coverage->blocks,
                        (struct placed_count){block->address, block->address + block->size, block->count, function});
    vector_sort_by_key(&coverage->blocks);
    if (!error)
        error = add_lines(coverage, module->path);
    counted_functions_deinit(&functions);
    return error;
}

/* Orders hits by file, and there functions before lines. Among the hits of one line in one function, the highest count
 * comes first. */
static int compare_hits(const void *left, const void *right)
{
    const struct hit *a = left;
    const struct hit *b = right;
    int order = a->file == b->file ? compare_u64(!a->name, !b->name) : strcmp(a->file, b->file);
    order = order ? order : compare_u64(a->line, b->line);
    order = order || !a->name || !b->name ? order : strcmp(a->name, b->name);
    order = order ? order : compare_u64(a->function, b->function);
    return order ? order : compare_u64(b->count, a->count);
}

static bool is_same_record(const struct hit *a, const struct hit *b)
{
    return a->file == b->file && a->line == b->line &&
           (a->name && b->name ? strcmp(a->name, b->name) == 0 : a->name == b->name);
}

/* Writes the record of one source file, from its sorted hits. Returns the first hit of the next file. */
static const struct hit *write_file(const struct hit *hit, const struct hit *end, byte_buffer *output)
{
    const char *file = hit->file;
    uint64_t found[2] = {0}; /* [0] counts lines, and [1] functions */
    uint64_t run[2] = {0};
    buffer_print(output, "TN:\nSF:%s\n", file);
    while (hit < end && hit->file == file) {
        const struct hit *first = hit;
        uint64_t count = 0;
        for (; hit < end && is_same_record(hit, first); hit++)
            count += hit == first || hit->function != hit[-1].function ? hit->count : 0;
        if (first->name)
            buffer_print(output, "FN:%" PRIu64 ",%s\nFNDA:%" PRIu64 ",%s\n", first->line, first->name, count,
                         first->name);
        else
            buffer_print(output, "DA:%" PRIu64 ",%" PRIu64 "\n", first->line, count);
        found[first->name != NULL]++;
        run[first->name != NULL] += count > 0;
    }
    buffer_print(output, "FNF:%" PRIu64 "\nFNH:%" PRIu64 "\nLF:%" PRIu64 "\nLH:%" PRIu64 "\nend_of_record\n", found[1],
                 run[1], found[0], run[0]);
    return hit;
}

struct error *export_lcov(const struct counts_recording *recording, byte_buffer *output, text_vector *skipped)
{
    struct coverage coverage = {0};
    vector_for_each (module, &recording->modules) {
        struct error *error = add_module(&coverage, module);
        if (error)
            vector_push(skipped, text_copy(error->message));
        error_destroy(error);
    }
    vector_sort(&coverage.hits, compare_hits);
    for (const struct hit *hit = coverage.hits.items; hit && hit < coverage.hits.items + coverage.hits.count;)
        hit = write_file(hit, coverage.hits.items + coverage.hits.count, output);
    vector_for_each (hit, &coverage.hits)
        free(hit->name);
    vector_deinit(&coverage.hits);
    vector_deinit(&coverage.blocks);
    texts_deinit(&coverage.files);
    if (output->count)
        return NULL;
    return error_create("%s", skipped->count ? skipped->items[0]
                                             : "the recording holds no counts; run the instrumented program first");
}
