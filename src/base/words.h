/* Parses the values that a user gives to options. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* Parses all of `text` as an unsigned decimal number. `option` is the option's name, without dashes, for the
 * message. */
struct error *read_whole_number(const char *option, const char *text, uint64_t *number);

/* The index of `word`, which has `length` bytes, in a comma-separated list of choices; or NO_INDEX. Case is ignored. */
uint32_t find_choice(const char *choices, const char *word, size_t length);
