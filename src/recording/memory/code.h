/* The description of a module in a `memory` recording: all that is needed to read its trace without the file. */
#pragma once

#include "binary/elf/notes.h"
#include "recording/memory/memory_format.h"

/* A function, or its cold part. */
struct function_range {
    uint64_t start;
    uint64_t end;
    uint64_t function;
    const char *name; /* "" without a symbol */
};

struct traced_line {
    uint64_t address;
    const char *file; /* NULL where the lines end */
    uint32_t line;
};

struct traced_code {
    uint64_t key;
    const char *path;
    struct build_id id;
    uint64_t base;
    uint32_t first_number;
    uint32_t run_count;
    uint32_t step_count;
    const struct trace_run *runs;
    const struct trace_step *steps;
    struct span code;
    VECTOR(struct function_range) ranges; /* sorted */
    VECTOR(struct traced_line) lines;     /* sorted; of one that was read, only after traced_code_read_lines */
    struct span unread_lines;
    uint8_t *storage; /* of one that was read */
};

/* Returns the key. */
uint64_t traced_code_write(const struct traced_code *code, byte_buffer *description);

/* Checks every index in it. It needs traced_code_deinit even after a failure. */
struct error *traced_code_read(struct span description, struct traced_code *code);
void traced_code_deinit(struct traced_code *code);

void traced_code_read_lines(struct traced_code *code);

/* NULL if no function is there. */
const struct function_range *traced_code_function_at(const struct traced_code *code, uint64_t address);

static inline uint64_t fetch_address(const struct traced_code *code, const struct trace_step *fetch)
{
    return code->base + (uint32_t)fetch->displacement;
}
