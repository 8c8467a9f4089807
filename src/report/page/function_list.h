/* Lists the functions that one graph of an HTML report refers to, as an array for each of their properties. */
#pragma once

#include "report/call_tree.h"

#include <jansson.h>

/* Adds the empty arrays to the object `graph`, and the `paths` of the tree's modules. */
void function_list_begin(const struct call_tree *tree, json_t *graph);

/* Appends a function, and returns its index in the arrays. */
uint32_t function_list_add(json_t *graph, const struct tree_function *function);
