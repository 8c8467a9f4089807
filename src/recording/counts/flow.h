#pragma once

#include "recording/counts/module.h"

/* Derives the edges that have no counter, then the blocks' counts and the function's totals. */
void solve_flow(struct counted_function *function);
