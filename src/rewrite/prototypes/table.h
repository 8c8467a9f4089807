/* Builds the table of prototypes that the runtime reads, a struct prototype_table. */
#pragma once

#include "base/buffer.h"
#include "rewrite/program/program.h"
#include "rewrite/prototypes/prototype.h"

/* Starts the table for a module with this many functions, none of which has a prototype yet. */
void prototype_table_begin(const struct program *program, size_t function_count, byte_buffer *table);

void prototype_table_add(byte_buffer *table, uint32_t function, const struct prototype *prototype);

/* Whether the function's exits, or else its entries, have values to record. The table may be empty. */
bool prototype_table_has(const byte_buffer *table, uint32_t function, bool is_exit);

/* The program's own __errno_location, which shows that it is or contains a C library; or NULL. */
const struct symbol *find_errno_function(const struct program *program);
