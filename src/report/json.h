/* Values as every `--json` gives them. */
#pragma once

#include <jansson.h>
#include <stdint.h>

json_t *json_text(const char *text);
json_t *json_address(uint64_t address);
json_t *json_count(uint64_t count);

/* Prints to standard output, and releases the value. */
void json_print(json_t *value);
