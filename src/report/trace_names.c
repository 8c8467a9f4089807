/* Names the functions and native stacks of a `calls` recording, and offers its timelines as a trace. */
#include "report/trace_names.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "report/names.h"
#include "report/summary_tree.h"
#include "report/timeline.h"
#include "report/track.h"
#include "report/value_text.h"

#include <inttypes.h>

uint32_t trace_function_number(const struct trace_names *names, uint32_t function)
{
    if (!names->numbers[function]) {
        const struct traced_function *traced = &names->recording->functions.items[function];
        const struct module *module = &names->recording->modules.items[traced->module].module;
        uint32_t file = traced->provider ? call_tree_module(names->tree, traced->provider->path, &traced->provider->id)
                                         : call_tree_module(names->tree, module->path, &module->header.build_id);
        uint32_t number = traced->is_import ? call_tree_import(names->tree, file, traced->address, traced->name)
                                            : call_tree_function(names->tree, file, traced->address, traced->name);
        names->tree->functions.items[number].is_partial |= traced->is_partial;
        names->numbers[function] = number + 1;
    }
    return names->numbers[function] - 1;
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

/* Appends a line for each caller in the native stack of the reader's last event, the innermost first. A line is
 * "function at file:line" where debug information gives that. */
static void describe_stack(const struct trace_names *names, const struct event_reader *reader, text_vector *lines)
{
    vector_for_each (caller, &reader->callers) {
        if (caller->file)
            describe_caller(names, caller, lines);
        else
            vector_push(lines, text_copy("[unknown]"));
    }
    if (reader->is_stack_cut)
        vector_push(lines, text_copy("[cut stack]"));
    vector_for_each (line, lines) {
        char *shown = printable(*line);
        free(*line);
        *line = shown;
    }
}

struct tree_thread trace_thread(const struct calls_recording *recording, const struct traced_thread_file *thread)
{
    const struct process_header *process = &process_of_thread(recording, thread)->header;
    return (struct tree_thread){(char *)process->host, (char *)thread->header.name, process->process,
                                thread->header.thread, process->rank};
}

struct thread_reader {
    const struct trace_names *names;
    struct timeline timeline;
};

static struct error *close_thread(void *state)
{
    struct thread_reader *reader = state;
    struct error *error = timeline_close(&reader->timeline);
    free(reader);
    return error;
}

static struct error *open_thread(const struct call_trace *trace, size_t thread, uint64_t from, void **state)
{
    struct thread_reader *reader = allocate(1, sizeof *reader);
    reader->names = trace->recording;
    const struct calls_recording *recording = reader->names->recording;
    struct error *error = timeline_open(recording, &recording->threads.items[thread], &reader->timeline);
    if (error)
        return error_first(error, close_thread(reader));
    timeline_start(&reader->timeline, from);
    *state = reader;
    return NULL;
}

static bool next_step(void *state, struct timeline_step *step)
{
    struct thread_reader *reader = state;
    const struct timeline_step *next = timeline_next(&reader->timeline);
    if (!next)
        return false;
    uint32_t known = reader->names->numbers[next->function];
    step_copy(step, next);
    step->function = known ? known - 1 : trace_function_number(reader->names, next->function);
    return true;
}

static void describe_step(void *state, const struct timeline_step *step, struct call_details *details)
{
    const struct thread_reader *reader = state;
    if (step->kind == STEP_CALL)
        describe_stack(reader->names, &reader->timeline.reader, &details->stack);
    const value_words *values = timeline_values(&reader->timeline);
    if (values && step->kind == STEP_CALL)
        details->arguments = arguments_text(values);
    else if (values)
        details->result = result_text(values);
}

static void note_cpu_time(void *state, struct tree_thread *thread)
{
    const struct timeline *timeline = &((const struct thread_reader *)state)->timeline;
    const struct event_reader *events = &timeline->reader;
    uint64_t first_time = events->time_offset + timeline->thread->header.first_time;
    thread->cpu_time = events->cpu_time;
    thread->cpu_span = events->cpu_noted_at - min_u64(events->cpu_noted_at, first_time);
}

void trace_names_init(const struct calls_recording *recording, struct call_tree *tree, const struct filter *filter,
                      struct trace_names *names)
{
    static const struct step_source source = {open_thread, next_step, describe_step, note_cpu_time, close_thread};
    *names = (struct trace_names){
        recording, tree, allocate(recording->functions.count, sizeof *names->numbers), {&source, names, tree, filter}};
    tree->left_out = (struct left_out){recording->options, recording->left_out.too_short, recording->left_out.outside,
                                       recording->left_out.overwritten};
    vector_for_each (thread, &recording->threads)
        vector_push(&names->trace.threads, (struct track_owner){trace_thread(recording, thread),
                                                                process_of_thread(recording, thread)->header.name});
}

void trace_names_deinit(struct trace_names *names)
{
    free(names->numbers);
    vector_deinit(&names->trace.threads);
}

struct error *call_tree_add_calls(const struct trace_names *names)
{
    const struct calls_recording *recording = names->recording;
    const struct filter *filter = names->trace.filter;
    if (!recording->options.is_summary)
        return call_tree_add_trace(&names->trace);
    if (filter_has_window(filter) || filter->min_time)
        return error_usage("--from, --until and --min-time need a timeline, and %s was recorded with --summary",
                           recording->folder);
    struct call_trace timelines = {names->trace.source, names, names->tree, &(struct filter){0}, names->trace.threads};
    for (size_t i = 0; i < recording->threads.count; i++) { /* a merged recording may have both sorts */
        const struct traced_thread_file *thread = &recording->threads.items[i];
        TRY(thread->header.options.is_summary ? call_tree_add_summary(names, thread)
                                              : call_tree_add_track(&timelines, i));
    }
    call_tree_filter(names->tree, filter);
    return NULL;
}
