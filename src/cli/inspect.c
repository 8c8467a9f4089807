#include "cli/command.h"
#include "cli/messages.h"
#include "jobs/input.h"
#include "program/graph.h"
#include "report/names.h"

#include <inttypes.h>
#include <stdio.h>

struct inspection {
    const struct program *program;
    struct arguments *arguments;
};

/* Why the function would not be rewritten; NULL if it would. */
static const char *obstacle(const struct inspection *inspection, const struct function *function)
{
    const char *rule =
        selection_judge_function(&inspection->arguments->selection, inspection->program->image->path, function);
    return function->stay_reason ? stay_reason_text(function->stay_reason) : rule;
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
                                        "guarded", jump_table_is_guarded(table), "targets", targets));
    }
    graph_deinit(&graph);
    return tables;
}

static json_t *function_json(const struct inspection *inspection, const struct function *function)
{
    const char *reason = obstacle(inspection, function);
    char *name = readable_name(function->name, function->address);
    json_t *object = json_pack("{so so so sb sb ss}", "name", json_text(name), "address",
                               json_address(function->address), "size", json_count(function->size), "movable",
                               !function->stay_reason, "selected", !reason, "reason", reason ? reason : "");
    if (option_given(inspection->arguments, OPTION_TABLES))
        json_object_set_new(object, "tables", tables_json(inspection->program, function));
    free(name);
    return object;
}

static void print_json(const struct inspection *inspection)
{
    json_t *functions = json_array();
    vector_for_each (function, &inspection->program->functions)
        json_array_append_new(functions, function_json(inspection, function));
    struct build_id id = image_build_id(inspection->program->image);
    json_print(json_pack("{ss so}", "build_id", build_id_format(&id).digits, "functions", functions));
}

static void print_table(const struct inspection *inspection)
{
    size_t movable = 0;
    uint64_t bytes = 0;
    uint64_t movable_bytes = 0;
    printf("%12s %9s  %-5s  %s\n", "address", "size", "moves", "function");
    vector_for_each (function, &inspection->program->functions) {
        const char *reason = obstacle(inspection, function);
        char *name = readable_name(function->name, function->address);
        char *shown = printable(name);
        printf("%#12" PRIx64 " %9" PRIu64 "  %-5s  %s%s%s\n", function->address, function->size, reason ? "no" : "yes",
               shown, reason ? ": " : "", reason ? reason : "");
        free(shown);
        free(name);
        bytes += function->size;
        movable += !function->stay_reason;
        movable_bytes += function->stay_reason ? 0 : function->size;
    }
    printf("\n%zu of %zu functions can move, with %.2f%% of their %" PRIu64 " bytes\n", movable,
           inspection->program->functions.count, 100 * (double)movable_bytes / (double)max_u64(bytes, 1), bytes);
}

static struct error *run(struct arguments *arguments, int *status)
{
    if (option_given(arguments, OPTION_TABLES) && !option_given(arguments, OPTION_JSON))
        return error_usage("--tables goes with --json");
    struct image image;
    struct program program;
    TRY(open_input(arguments->operands.items[0], &image));
    struct error *error = program_load(&image, &program);
    if (!error) {
        const struct inspection inspection = {&program, arguments};
        (option_given(arguments, OPTION_JSON) ? print_json : print_table)(&inspection);
        selection_warn_of_unmatched(&arguments->selection, &terminal_listener);
        program_deinit(&program);
    }
    image_close(&image);
    *status = EXIT_DONE;
    return error;
}

const struct command inspect_command = {
    .name = "inspect",
    .summary = "list a file's functions, which can be moved, and why not",
    .usage = "graft inspect FILE",
    .description = "Lists the functions of a program or library. One that stays in place comes with the reason.",
    .example = "graft inspect perl --function-restrict '^Perl_sv_'",
    .options = {{OPTION_JSON, "print JSON"}, {OPTION_TABLES, "with --json: add each function's jump tables"}},
    .min_operands = 1,
    .max_operands = 1,
    .takes_selection = true,
    .run = run,
};
