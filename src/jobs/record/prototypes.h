/* Applies --values: chooses a prototype for each traced function of a file. */
#pragma once

#include "jobs/select/selection.h"
#include "recording/calls/imports.h"
#include "rewrite/plan/plan.h"

/* Fills in the plan's table of prototypes, if the selection asks for values, and notes whether `auto` has matched. The
 * plan must have all its functions. `sources` are the program's if they are open already, or else NULL. */
void choose_prototypes(struct selection *selection, struct source_map *sources, const struct import_list *imports,
                       struct plan *plan);
