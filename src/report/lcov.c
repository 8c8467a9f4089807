/* lcov's tracefile format. Within one function a line ran as often as its busiest block. Its counts in different
 * functions, as of inlined code and templates, add up. */
#include "base/memory.h"
#include "base/numbers.h"
#include "program/program.h"
#include "report/counts.h"
#include "report/names.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <string.h>

/* A line's count in one function; or, with a name, a function's calls. */
struct hit {
    const char *file;
    char *name;
    uint64_t line;
    uint64_t function;
    uint64_t count;
};

struct placed_count {
    uint64_t address;
    uint64_t end;
    uint64_t count;
    const struct counted_function *function;
};

struct placed_name {
    uint64_t address;
    const char *name;
};

struct coverage {
    text_vector files;
    VECTOR(struct hit) hits;
    VECTOR(struct placed_count) blocks; /* of the module being read */
    VECTOR(struct placed_name) names;   /* likewise */
    uint64_t module_number;
};

static const char *intern_file(struct coverage *coverage, const char *folder, const char *name)
{
    char *joined = name[0] == '/' || !folder ? text_copy(name) : text_format("%s/%s", folder, name);
    char *path = printable(joined);
    free(joined);
    for (size_t i = coverage->files.count; i-- > 0;) {
        if (strcmp(coverage->files.items[i], path) == 0) {
            free(path);
            return coverage->files.items[i];
        }
    }
    vector_push(&coverage->files, path);
    return path;
}

/* A stripped file's names are in its debug file. They are read once, since libdw searches them all at each look-up. */
static void read_names(struct coverage *coverage, Dwfl_Module *module)
{
    coverage->names.count = 0;
    for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            vector_push(&coverage->names, (struct placed_name){address, name});
    }
    vector_sort_by_key(&coverage->names);
}

static void add_function_hit(struct coverage *coverage, struct hit hit, const struct counted_function *function)
{
    const struct placed_name *known = vector_floor(&coverage->names, function->address);
    bool is_debug_name = !*function->name && known && known->address == function->address;
    char *name = function_display_name(is_debug_name ? known->name : function->name, function->address);
    hit.name = printable(name);
    hit.count = function->calls;
    vector_push(&coverage->hits, hit);
    free(name);
}

/* A row with no bytes of its own, as for a function's opening line, counts where it stands. */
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

static void add_unit(struct coverage *coverage, Dwarf_Die *unit)
{
    Dwarf_Lines *lines;
    size_t count;
    Dwarf_Attribute attribute;
    if (dwarf_getsrclines(unit, &lines, &count) != 0)
        return;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    const char *last_name = NULL;
    struct hit hit = {0};
    Dwarf_Addr previous = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(lines, i);
        const char *name = dwarf_linesrc(row, NULL, NULL);
        Dwarf_Addr start;
        Dwarf_Addr end;
        bool ends_sequence;
        int line;
        if (!name || dwarf_lineaddr(row, &start) || dwarf_lineaddr(dwarf_onesrcline(lines, i + 1), &end) ||
            dwarf_lineendsequence(row, &ends_sequence) || ends_sequence || dwarf_lineno(row, &line) || line <= 0)
            continue;
        if (name != last_name)
            hit.file = intern_file(coverage, folder, last_name = name);
        hit.line = (uint64_t)line;
        add_row(coverage, hit, start, end, start != previous);
        previous = start;
    }
}

/* Finds separate debug files too, by build ID and debuglink. */
static struct error *add_lines(struct coverage *coverage, const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = session ? dwfl_report_elf(session, path, path, -1, 0, true) : NULL;
    size_t hits_before = coverage->hits.count;
    Dwarf_Addr bias;
    if (module && dwfl_report_end(session, NULL, NULL) == 0) {
        read_names(coverage, module);
        for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias));)
            add_unit(coverage, unit);
    }
    dwfl_end(session);
    if (coverage->hits.count == hits_before)
        return error_create("%s: has no debug information; build it with -g, or install its debug package", path);
    return NULL;
}

static struct error *check_same_build(const struct module *module)
{
    struct image image;
    TRY(image_open(module->path, &image));
    struct build_id id = image_build_id(&image);
    image_close(&image);
    if (!build_ids_equal(&id, &module->header.build_id))
        return error_create("%s: is another build than the one recorded; put that one back, or record again",
                            module->path);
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

/* By file; there, functions before lines; at one line and function, the highest count first. */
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

/* Returns the first hit of the next file. */
static const struct hit *write_file(const struct hit *hit, const struct hit *end, byte_buffer *output)
{
    const char *file = hit->file;
    uint64_t found[2] = {0}; /* lines, and functions */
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

struct error *export_lcov(const struct recording *recording, byte_buffer *output, text_vector *skipped)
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
    vector_deinit(&coverage.names);
    texts_deinit(&coverage.files);
    if (output->count)
        return NULL;
    return error_create("%s", skipped->count ? skipped->items[0]
                                             : "the recording holds no counts; run the instrumented program first");
}
