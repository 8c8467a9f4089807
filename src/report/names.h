/* Makes names and other text from files fit to show. The caller frees each result. */
#pragma once

#include <stdint.h>

/* Returns the demangled symbol; or, if `symbol` is NULL or empty, `sub_` and the address. */
char *readable_name(const char *symbol, uint64_t address);

/* Returns a copy in which control characters, and bytes that are not valid UTF-8, are written as \xNN. Text from a file
 * goes through this before it is printed, so that it cannot control the terminal. */
char *printable(const char *text);
