/* Exports a call tree, from a `samples` or a `calls` recording, in the formats of other profilers. */
#pragma once

#include "report/call_tree.h"

#include <stdio.h>

/* Writes "folded stacks", the input of flame graph tools: a line "outer;inner;leaf WEIGHT" for each stack. This
 * changes the tree, by grouping all its threads together. */
void export_folded(struct call_tree *tree, FILE *stream);

/* Writes pprof's profile.proto, compressed with gzip. Each stack is labelled with its process, thread and MPI rank. */
void export_pprof(struct call_tree *tree, FILE *stream);
