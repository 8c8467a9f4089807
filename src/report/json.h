/* Makes JSON values, so that every `--json` gives texts, addresses and counts in the same form. Each function that
 * returns a value returns a new reference. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* A string. Text that is not valid UTF-8, as a path may be, is escaped as by printable(). */
json_t *json_text(const char *text);

/* A string such as "0x401000". */
json_t *json_address(uint64_t address);

/* An integer, capped at INT64_MAX since Jansson's are signed. */
json_t *json_count(uint64_t count);

/* Prints to standard output, and releases the value. */
void json_print(json_t *value);

/* These print an object whose last member, `key`, is a list that may be too long for memory. The object must have other
 * members. Each releases the value that it is given. */
void json_begin_list(json_t *object, const char *key);
void json_print_element(json_t *element, bool is_first);
void json_end_list(void);
