/* Parses the value of --values that gives a prototype: REGEX(TYPE,...)=TYPE. */
#pragma once

#include "base/error.h"
#include "rewrite/prototypes/prototype.h"

#include <stddef.h>

/* The other value of --values. */
#define AUTOMATIC_VALUES "auto"

/* Gives the prototype, and the length of the REGEX with which `spec` starts. That may hold parentheses itself. */
struct error *parse_value_spec(const char *spec, struct prototype *prototype, size_t *regex_length);
