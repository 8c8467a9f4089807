/* Names and other text from files, made fit to show. Each result is the caller's to free. */
#pragma once

#include <stdint.h>

/* The demangled symbol, or `sub_` and the address. */
char *readable_name(const char *symbol, uint64_t address);

/* With control characters, and bytes that are no UTF-8, as \xNN. */
char *printable(const char *text);
