/* Text as people save it: with any line ends, with or without a byte-order mark, in UTF-8 or UTF-16. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

/* Gets a line in UTF-8, without its end, and may change it. Numbers start at one. */
typedef struct error *line_reader(void *context, char *line, uint64_t number);

/* Judges by the first line, so that a fault in a later one can be named. */
bool looks_like_text(struct span bytes);

/* Stops at the first error. */
struct error *read_text_lines(struct span bytes, line_reader *reader, void *context);
