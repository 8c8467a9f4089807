/* Makes names and other text from files fit to show. The caller frees each result. */
#pragma once

#include <stdint.h>

/* Returns the name that the source has for a symbol of C++, Rust or Fortran, or the symbol without its default version.
 * If `symbol` is NULL or empty, this is `sub_` and the address. */
char *readable_name(const char *symbol, uint64_t address);

/* Returns a copy in which control characters, and bytes that are not valid UTF-8, are written as \xNN. Text from a file
 * goes through this before it is printed, so that it cannot control the terminal. */
char *printable(const char *text);
