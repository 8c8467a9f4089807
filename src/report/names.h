/* Names and other text from files, made fit to show. Each result is the caller's to free. */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* The demangled symbol, or `sub_` and the address. */
char *readable_name(const char *symbol, uint64_t address);

/* With control characters, and bytes that are no UTF-8, as \xNN. */
char *printable(const char *text);

struct short_text {
    char letters[32];
};

/* With three decimals, in the largest unit that fits. */
struct short_text duration_text(uint64_t nanoseconds);

double percent(uint64_t part, uint64_t whole);

json_t *json_text(const char *text);
json_t *json_address(uint64_t address);
json_t *json_count(uint64_t count);

/* Prints to standard output, and releases the value. */
void json_print(json_t *value);
