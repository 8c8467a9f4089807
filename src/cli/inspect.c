/* The command line of `graft inspect`: its options, its help, and what it prints. */
#include "base/files/file.h"
#include "binary/elf/origin.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "cli/origin.h"
#include "jobs/files/input.h"
#include "report/json.h"
#include "report/names.h"
#include "report/table.h"
#include "rewrite/profile/saved/saved_profile.h"
#include "rewrite/program/graph.h"

#include <inttypes.h>
#include <stdio.h>

static char *name_of(struct selector *selector, const struct function *function)
{
    const struct symbol *symbol = selector_symbol(selector, function);
    return readable_name(symbol ? symbol->name : NULL, function->address);
}

static json_t *tables_json(const struct program *program, const struct function *function)
{
    json_t *tables = json_array();
    struct graph graph = {0};
    if (!function->stay_reason)
        graph_lift(program, function, WORLD_CLOSED, &graph);
    vector_for_each (block, &graph.blocks) {
        if (block->table == NO_INDEX)
            continue;
        const struct jump_table *table = &graph.tables.items[block->table];
        json_t *targets = json_array();
        vector_for_each (target, &table->targets)
            json_array_append_new(targets, json_address(*target));
        json_array_append_new(tables,
                              json_pack("{so so si sb so}", "jump", json_address(block_last_instruction(block)),
                                        "address", json_address(table->address), "entry_size", table->form.entry_size,
                                        "guarded", jump_table_has_bounds_check(table), "targets", targets));
    }
    graph_deinit(&graph);
    return tables;
}

static json_t *function_json(struct selector *selector, const struct function *function, bool with_tables)
{
    struct verdict verdict = selector_decide(selector, function);
    char *name = name_of(selector, function);
    json_t *object = json_pack("{so so so sb sb ss}", "name", json_text(name), "address",
                               json_address(function->address), "size", json_count(function->size), "movable",
                               !function->stay_reason, "selected", verdict.is_selected, "reason", verdict.rule);
    if (with_tables)
        json_object_set_new(object, "tables", tables_json(selector->program, function));
    free(name);
    return object;
}

static void print_json(struct selector *selector, bool with_tables)
{
    json_t *functions = json_array();
    vector_for_each (function, &selector->program->functions)
        json_array_append_new(functions, function_json(selector, function, with_tables));
    struct build_id id = image_build_id(selector->program->image);
    json_print(json_pack("{ss so}", "build_id", build_id_format(&id).digits, "functions", functions));
}

static void print_table(struct selector *selector)
{
    size_t movable = 0;
    size_t selected = 0;
    uint64_t bytes = 0;
    uint64_t movable_bytes = 0;
    printf("%12s %9s  %-8s  %-5s  %s\n", "address", "size", "selected", "moves", "function");
    vector_for_each (function, &selector->program->functions) {
        struct verdict verdict = selector_decide(selector, function);
        char *name = name_of(selector, function);
        char *shown = printable(name);
        printf("%#12" PRIx64 " %9" PRIu64 "  %-8s  %-5s  %s%s%s\n", function->address, function->size,
               verdict.is_selected ? "yes" : "no", function->stay_reason ? "no" : "yes", shown,
               verdict.is_default ? "" : ": ", verdict.is_default ? "" : verdict.rule);
        free(shown);
        free(name);
        bytes += function->size;
        selected += verdict.is_selected;
        movable += !function->stay_reason;
        movable_bytes += function->stay_reason ? 0 : function->size;
    }
    printf("\n%zu of %zu functions can move, with %.2f%% of their %" PRIu64 " bytes; %zu are selected for `calls`\n",
           movable, selector->program->functions.count, percent(movable_bytes, bytes), bytes, selected);
}

static struct error *list_functions(struct arguments *arguments)
{
    struct image image;
    struct program program;
    TRY(open_input(arguments->operands.items[0], &image));
    struct error *error = program_load(&image, &program);
    if (!error) {
        struct selector selector;
        selector_init(&arguments->selection, &program, NULL, SELECT_FOR_CALLS, &selector);
        if (option_given(arguments, OPTION_JSON))
            print_json(&selector, option_given(arguments, OPTION_TABLES));
        else
            print_table(&selector);
        selection_warn_of_unmatched(&arguments->selection, &terminal_listener);
        selector_deinit(&selector);
        program_deinit(&program);
    }
    image_close(&image);
    return error;
}

/* This and the next function set `is_done` if the file is of their sort. */
static struct error *inspect_saved_profile(const char *path, bool as_json, bool *is_done)
{
    struct span file;
    if (!file_is_regular(path))
        return NULL;
    TRY(file_map_finished(path, &file));
    *is_done = is_saved_profile(file);
    struct error *error = *is_done ? print_saved_profile(path, file, as_json) : NULL;
    file_unmap(file);
    return error;
}

static struct error *inspect_rewrite(const char *name, bool as_json, bool *is_done)
{
    struct image image;
    TRY(open_named_file(name, &image));
    *is_done = image_is_rewritten(&image);
    struct error *error = *is_done ? print_origin(&image, as_json) : NULL;
    image_close(&image);
    return error;
}

static struct error *run(struct arguments *arguments, int *status)
{
    const char *name = arguments->operands.items[0];
    const bool as_json = option_given(arguments, OPTION_JSON);
    bool is_done = false;
    *status = EXIT_DONE;
    TRY(option_only_if(arguments, OPTION_TABLES, as_json, "--json"));
    if (option_given(arguments, OPTION_TABLES) || arguments->selection.given)
        return list_functions(arguments);
    TRY(inspect_saved_profile(name, as_json, &is_done));
    if (!is_done)
        TRY(inspect_rewrite(name, as_json, &is_done));
    return is_done ? NULL : list_functions(arguments);
}

const struct command inspect_command = {
    .name = "inspect",
    .summary = "list a file's functions and which can move, or say where an output came from",
    .usage = "graft inspect FILE",
    .description =
        "Lists the functions of a program or library: whether each can move, whether its calls would be traced, and\n"
        "why. The other kinds of rewrite also take the tiny and the internal ones.\n"
        "For a file that Graft wrote, prints Graft's version, the options, and the hashes of original and profile.\n"
        "For a saved profile, prints the hash by which such a file names it.",
    .example = "graft inspect perl --function-restrict '^Perl_sv_'",
    .options = {{OPTION_JSON, "print JSON"}, {OPTION_TABLES, "with --json: add each function's jump tables"}},
    .min_operands = 1,
    .max_operands = 1,
    .takes_selection = true,
    .knows_calls = true,
    .run = run,
};
