/* Formats one step of a view. */
#include "report/step_printer.h"

#include "base/files/procfs.h"
#include "base/numbers.h"
#include "report/json.h"
#include "report/names.h"
#include "report/table.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_INDENT = 200
};

/* What is unusual about a step, or NULL. */
static const char *mark_of(const struct track_step *next)
{
    static const char *const marks[] = {[STEP_REOPEN] = "resumed",
                                        [STEP_UNSEEN_END] = "end unseen",
                                        [STEP_LEAVE] = "left",
                                        [STEP_UNFINISHED] = "unfinished"};
    return next->is_clipped ? "clipped" : marks[next->step.kind];
}

/* A demangled name ends with the types of its parameters, and perhaps with qualifiers. The values take their place. */
static void cut_parameter_list(char *name)
{
    char *letter = strrchr(name, ')');
    if (!letter || strpbrk(letter, ":>}["))
        return;
    for (int depth = 1; depth && letter > name;) {
        letter--;
        depth += (*letter == ')') - (*letter == '(');
    }
    if (letter > name)
        *letter = '\0';
}

static void print_line(const struct call_trace *trace, const struct tree_thread *thread, const struct track_step *next)
{
    const struct timeline_step *step = &next->step;
    char label[32];
    snprintf(label, sizeof label, thread->rank == NO_RANK ? "%" PRIu32 : "%" PRIu32 "/r%" PRIu32, thread->thread,
             thread->rank);
    char *name = printable(trace_name(trace, step->function));
    const struct call_details *details = next->details;
    if (step_opens(step) && details->arguments)
        cut_parameter_list(name);
    bool is_opening = step_opens(step) && !next->is_whole;
    printf("%4" PRIu64 ".%09" PRIu64 " %10s %11s  %*s%s%s", step->time / NANOSECONDS, step->time % NANOSECONDS, label,
           is_opening ? "" : duration_text(step->duration).letters, (int)min_u64(2 * (uint64_t)step->depth, MAX_INDENT),
           "", step_opens(step) ? "" : "} ", name);
    if (step_opens(step) && details->arguments)
        printf("(%s)", details->arguments);
    if (is_opening)
        fputs(" {", stdout);
    else if (details->result)
        printf(" = %s", details->result);
    if (mark_of(next))
        printf(" (%s)", mark_of(next));
    for (size_t i = 0; step_opens(step) && i < next->details->stack.count; i++)
        printf(" <- %s", next->details->stack.items[i]);
    putchar('\n');
    free(name);
}

json_t *call_json(const struct call_trace *trace, size_t thread, uint32_t function)
{
    const struct tree_thread *owner = &trace->threads.items[thread].thread;
    json_t *object = json_pack("{so so so so}", "name", json_text(trace_name(trace, function)), "module",
                               json_text(call_tree_module_path(trace->tree, function)), "process",
                               json_count(owner->process), "thread", json_count(owner->thread));
    if (owner->rank != NO_RANK)
        json_object_set_new(object, "rank", json_count(owner->rank));
    return object;
}

static json_t *step_json(const struct call_trace *trace, size_t thread, const struct track_step *next)
{
    const struct timeline_step *step = &next->step;
    json_t *object = json_pack("{ss so so}", "type", step_opens(step) ? "entry" : "exit", "time_ns",
                               json_count(step->time), "depth", json_count(step->depth));
    json_object_update_new(object, call_json(trace, thread, step->function));
    if (!step_opens(step))
        json_object_set_new(object, "duration_ns", json_count(step->duration));
    if (mark_of(next))
        json_object_set_new(object, "mark", json_string(mark_of(next)));
    if (step_opens(step) && next->details->arguments)
        json_object_set_new(object, "arguments", json_string(next->details->arguments));
    if (!step_opens(step) && next->details->result)
        json_object_set_new(object, "result", json_string(next->details->result));
    if (step_opens(step) && next->details->stack.count) {
        json_t *stack = json_array();
        vector_for_each (line, &next->details->stack)
            json_array_append_new(stack, json_text(*line));
        json_object_set_new(object, "stack", stack);
    }
    return object;
}

bool step_printer_has_room(const struct step_printer *printer)
{
    const struct view_options *options = printer->options;
    return (printer->number < options->skip || printer->number - options->skip < options->limit) && !ferror(stdout);
}

const struct track_step *step_to_print(const struct step_printer *printer, struct track *track,
                                       const struct track_step *next)
{
    bool may_fit_one_line = !printer->options->as_json && next->step.kind == STEP_CALL && next->details->arguments;
    return may_fit_one_line ? track_join(track) : next;
}

void print_step(struct step_printer *printer, size_t thread, const struct track_step *next)
{
    uint64_t number = printer->number++;
    if (number < printer->options->skip)
        return;
    if (printer->options->as_json)
        json_print_element(step_json(printer->trace, thread, next), number == printer->options->skip);
    else
        print_line(printer->trace, &printer->trace->threads.items[thread].thread, next);
}
