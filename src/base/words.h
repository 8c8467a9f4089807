/* Words that a user typed. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* `option` is the name, without dashes, that the error gives. */
struct error *read_whole_number(const char *option, const char *text, uint64_t *number);

/* The place of a word, in any case, among choices with commas between; NO_INDEX if it is none of them. */
uint32_t find_choice(const char *choices, const char *word, size_t length);
