/* Makes a call tree of the tables that --summary records. */
#pragma once

#include "report/trace_names.h"

/* Adds the thread's table to the tree, under a new root. No filter is applied. */
struct error *call_tree_add_summary(const struct trace_names *names, const struct traced_thread_file *thread);
