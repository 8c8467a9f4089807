/* The names of the functions whose calls a memory trace notes. Private to this folder. */
#pragma once

#include "recording/memory/data_format.h"

/* ALLOCATOR_NONE if the symbol is none of them. */
enum allocator_function allocator_function_named(const char *symbol);

/* Whether the function waits for other threads, which may hand blocks over or be done with them by its return. */
bool is_waiting_function(const char *symbol);
