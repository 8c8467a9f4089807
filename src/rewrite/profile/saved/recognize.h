/* Finds functions of one build in another by their code, as a stale profile's are found. */
#pragma once

#include "rewrite/program/program.h"

/* Takes the functions of `old` that start at the sorted `addresses`. For each that it recognizes in `new`, it maps the
 * old address to the new one. */
void recognize_functions(const struct program *old, const address_vector *addresses, const struct program *new,
                         struct map *new_addresses);
