/* Connects a `calls` recording to a call tree. The recording knows a function by a number; the tree gives it a readable
 * name, and merges the functions of modules that are the same build. A function enters the tree when it is first asked
 * for, so only those that ran are ever named. For one thread. */
#pragma once

#include "recording/calls/calls.h"
#include "report/call_tree.h"

/* A recording, and a tree that names its functions. */
struct trace_names {
    const struct calls_recording *recording;
    struct call_tree *tree;
    uint32_t *numbers; /* in the tree, plus one */
};

void trace_names_init(const struct calls_recording *recording, struct call_tree *tree, struct trace_names *names);
void trace_names_deinit(struct trace_names *names);
uint32_t trace_function_number(const struct trace_names *names, uint32_t function);
const char *trace_function_name(const struct trace_names *names, uint32_t function);

/* The native stack of the last call, the innermost first, as "function at file:line" where that is known. */
void trace_describe_stack(const struct trace_names *names, const struct event_reader *reader, text_vector *lines);

/* The texts are borrowed from the recording. */
struct tree_thread trace_thread(const struct calls_recording *recording, const struct traced_thread_file *thread);

struct error *call_tree_add_calls(const struct trace_names *names);
