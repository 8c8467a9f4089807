/* Makes a trace of a `calls` recording. The recording knows a function by a number; the tree gives it a readable
 * name, and merges the functions of modules that are the same build. A function enters the tree when it is first asked
 * for, so only those that ran are ever named. For one thread. */
#pragma once

#include "recording/calls/calls.h"
#include "report/call_trace.h"

/* The recording and the tree are borrowed, and must outlive this. It must stay at one address. */
struct trace_names {
    const struct calls_recording *recording;
    struct call_tree *tree;
    uint32_t *numbers; /* by the recording's function: its index in the tree, plus one; zero until it is asked for */
    struct call_trace trace; /* has the recording's threads, in their order */
};

void trace_names_init(const struct calls_recording *recording, struct call_tree *tree, const struct filter *filter,
                      struct trace_names *names);
void trace_names_deinit(struct trace_names *names);

/* Takes the index of a function in the recording, and returns its index in the tree. */
uint32_t trace_function_number(const struct trace_names *names, uint32_t function);

/* Describes a thread as the tree does. The texts are borrowed from the recording. */
struct tree_thread trace_thread(const struct calls_recording *recording, const struct traced_thread_file *thread);

/* Adds the calls and times that the filter keeps to the tree, under a new root for each thread. */
struct error *call_tree_add_calls(const struct trace_names *names);
