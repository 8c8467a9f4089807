/* Names the functions and native stacks of a `calls` recording, and adds up its timelines as a call tree. */
#include "report/trace_names.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "report/timeline.h"

#include <inttypes.h>

void trace_names_init(const struct calls_recording *recording, struct call_tree *tree, struct trace_names *names)
{
    *names = (struct trace_names){recording, tree, allocate(recording->functions.count, sizeof *names->numbers)};
}

void trace_names_deinit(struct trace_names *names)
{
    free(names->numbers);
}

uint32_t trace_function_number(const struct trace_names *names, uint32_t function)
{
    if (!names->numbers[function]) {
        const struct traced_function *traced = &names->recording->functions.items[function];
        const struct module *module = &names->recording->modules.items[traced->module].module;
        uint32_t number =
            call_tree_function(names->tree, call_tree_module(names->tree, module->path, &module->header.build_id),
                               traced->address, traced->name);
        names->tree->functions.items[number].is_partial |= traced->is_partial;
        names->numbers[function] = number + 1;
    }
    return names->numbers[function] - 1;
}

const char *trace_function_name(const struct trace_names *names, uint32_t function)
{
    uint32_t number = trace_function_number(names, function);
    return names->tree->functions.items[number].name;
}

/* The path of the file from which a module was made. The process may have seen a stand-in, under another path. */
static const char *original_path(const struct calls_recording *recording, const struct stack_file *file)
{
    vector_for_each (traced, &recording->modules)
        if (build_ids_equal(&traced->module.header.build_id, &file->id))
            return traced->module.path;
    return file->path;
}

static void describe_caller(const struct trace_names *names, const struct stack_caller *caller, text_vector *lines)
{
    const char *path = original_path(names->recording, caller->file);
    source_frame_vector frames = {0};
    source_map_find(namer_build(&names->tree->namer, path, &caller->file->id), caller->address, &frames);
    vector_for_each (frame, &frames) {
        char *name = frame->function ? demangled(frame->function) : text_copy("??");
        vector_push(lines, frame->file && frame->line
                               ? text_format("%s at %s:%" PRIu32, name, frame->file, frame->line)
                               : text_format("%s at %s+0x%" PRIx64, name, path_base_name(path), caller->address));
        free(name);
    }
    vector_deinit(&frames);
}

void trace_describe_stack(const struct trace_names *names, const struct event_reader *reader, text_vector *lines)
{
    vector_for_each (caller, &reader->callers) {
        if (caller->file)
            describe_caller(names, caller, lines);
        else
            vector_push(lines, text_copy("[unknown]"));
    }
    if (reader->is_stack_cut)
        vector_push(lines, text_copy("[cut stack]"));
}

struct tree_thread trace_thread(const struct calls_recording *recording, const struct traced_thread_file *thread)
{
    const struct process_header *process = &process_of_thread(recording, thread)->header;
    return (struct tree_thread){(char *)process->host, (char *)thread->header.name, process->process,
                                thread->header.thread, process->rank};
}

static void add_steps(const struct trace_names *names, struct timeline *timeline, uint32_t node)
{
    struct call_tree *tree = names->tree;
    uint64_t last_time = 0;
    for (const struct timeline_step *step; (step = timeline_next(timeline)); last_time = step->time) {
        if (tree->nodes.items[node].parent != NO_INDEX)
            tree->nodes.items[node].self += step->time - last_time;
        node = step_opens(step) ? call_tree_child(tree, node, trace_function_number(names, step->function))
                                : tree->nodes.items[node].parent;
        tree->nodes.items[node].calls += step->kind == STEP_CALL;
    }
}

struct error *call_tree_add_calls(const struct trace_names *names)
{
    names->tree->lost += names->recording->lost;
    vector_for_each (thread, &names->recording->threads) {
        struct timeline timeline;
        struct error *error = timeline_open(names->recording, thread, &timeline);
        if (!error)
            add_steps(names, &timeline, call_tree_root(names->tree, trace_thread(names->recording, thread)));
        TRY(error_first(error, timeline_close(&timeline)));
    }
    return NULL;
}
