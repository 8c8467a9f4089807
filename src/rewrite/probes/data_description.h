/* Describes a file's data for a `memory` recording. Private to this folder. */
#pragma once

#include "recording/memory/code.h"
#include "rewrite/program/program.h"
#include "symbolize/source.h"

/* Appends the encoding of a struct module_data to `bytes`. The allocation sites are found among the runs of `code`. */
void describe_data(const struct program *program, struct source_map *sources, const struct traced_code *code,
                   byte_buffer *bytes);
