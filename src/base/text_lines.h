/* Reads text files that people have written, line by line. They may end lines with LF, CR or both, may have a
 * byte-order mark, and may be in UTF-8 or UTF-16. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

/* Receives one line in UTF-8, without its line end, and may modify it. Line numbers start at one. */
typedef struct error *line_reader(void *context, char *line, uint64_t number);

/* Whether the bytes are UTF-16, or their first line has no zero byte. Later lines are not examined, so that
 * read_text_lines can report damage there with a line number. */
bool looks_like_text(struct span bytes);

/* Calls `reader` for each line, and stops at the first error. */
struct error *read_text_lines(struct span bytes, line_reader *reader, void *context);
