/* Connects a `calls` recording to a call tree. The recording knows a function by a number; the tree gives it a readable
 * name, and merges the functions of modules that are the same build. A function enters the tree when it is first asked
 * for, so only those that ran are ever named. For one thread. */
#pragma once

#include "recording/calls/calls.h"
#include "report/call_tree.h"

/* The recording and the tree are borrowed, and must outlive this. */
struct trace_names {
    const struct calls_recording *recording;
    struct call_tree *tree;
    uint32_t *numbers; /* by the recording's function: its index in the tree, plus one; zero until it is asked for */
};

void trace_names_init(const struct calls_recording *recording, struct call_tree *tree, struct trace_names *names);
void trace_names_deinit(struct trace_names *names);

/* These take the index of a function in the recording, and return its index in the tree, or its demangled name, which
 * belongs to the tree. */
uint32_t trace_function_number(const struct trace_names *names, uint32_t function);
const char *trace_function_name(const struct trace_names *names, uint32_t function);

/* Appends a line for each caller in the native stack of the reader's last event, the innermost first. A line is
 * "function at file:line" where debug information gives that. The caller frees the lines. */
void trace_describe_stack(const struct trace_names *names, const struct event_reader *reader, text_vector *lines);

/* Describes a thread as the tree does. The texts are borrowed from the recording. */
struct tree_thread trace_thread(const struct calls_recording *recording, const struct traced_thread_file *thread);

/* Reads every thread's timeline, and adds its calls and times to the tree, under a new root. */
struct error *call_tree_add_calls(const struct trace_names *names);
