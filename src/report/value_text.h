/* Writes recorded arguments and results as C would. Each text is valid UTF-8 without control characters, whatever the
 * program's strings hold. The caller frees it. */
#pragma once

#include "recording/calls/values.h"

/* The arguments in an entry's record, such as `"/etc/hosts", 0`. */
char *arguments_text(const value_words *words);

/* The result in an exit's record, such as `3` or `-1 ENOENT`; NULL if it has none. */
char *result_text(const value_words *words);
