/* Exports a call tree, from a `samples` or a `calls` recording, in the formats of other profilers. */
#pragma once

#include "base/buffer.h"
#include "report/call_tree.h"

/* Appends "folded stacks", the input of flame graph tools: a line "outer;inner;leaf WEIGHT" for each stack. This
 * changes the tree, by grouping all its threads together. */
void export_folded(struct call_tree *tree, byte_buffer *output);

/* Appends pprof's profile.proto, compressed with gzip. Each stack is labelled with its process, thread and MPI rank. */
void export_pprof(struct call_tree *tree, byte_buffer *output);
