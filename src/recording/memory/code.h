/* The description of a module in a `memory` recording: all that is needed to read its trace without the file.
 * Instrumenting fills in a traced_code and writes it; reading a recording parses it again. memory_format.h explains
 * runs and steps. Addresses are those of the original file. */
#pragma once

#include "binary/elf/notes.h"
#include "recording/memory/memory_format.h"

/* A stub in the PLT is named after its import, with this behind. */
#define PLT_SUFFIX "@plt"

/* The code of a function, or of one of its cold fragments. */
struct function_range {
    uint64_t start;
    uint64_t end;
    uint64_t function; /* the address of the function's entry */
    const char *name;  /* "" without a symbol */
};

/* The source line of the code from `address` up to the next traced_line. */
struct traced_line {
    uint64_t address;
    const char *file; /* NULL if that code has no line */
    uint32_t line;
};

/* One that is to be written borrows all that it points to. One that was read owns it, until traced_code_deinit. */
struct traced_code {
    uint64_t key;
    const char *path;
    struct build_id id;
    uint64_t base;         /* the file's lowest address */
    uint32_t first_number; /* the number that entries give to runs[0] */
    uint32_t run_count;
    uint32_t step_count;
    const struct trace_run *runs;
    const struct trace_step *steps;
    struct span code;                     /* the file's instructions, for disassembly */
    VECTOR(struct function_range) ranges; /* sorted */
    VECTOR(struct traced_line) lines;     /* sorted; after reading, empty until traced_code_read_lines */
    struct span data;                     /* an encoded struct module_data; empty in version 1 */
    struct span unread_lines;             /* the lines, while they are still encoded */
    uint8_t *storage;                     /* after reading: the decompressed bytes, into which the other fields point */
};

/* Encodes the description into the empty buffer `description`, and returns its key. */
uint64_t traced_code_write(const struct traced_code *code, byte_buffer *description);

/* Parses a description, and checks every index in it. `code` needs traced_code_deinit even after a failure. */
struct error *traced_code_read(struct span description, struct traced_code *code);
void traced_code_deinit(struct traced_code *code);

/* Decodes `lines`, which only some reports need. A second call does nothing. */
void traced_code_read_lines(struct traced_code *code);

/* Finds the range that holds `address`; NULL if no function is there. */
const struct function_range *traced_code_function_at(const struct traced_code *code, uint64_t address);

/* The address in the file of the instruction that this step fetches. */
static inline uint64_t fetch_address(const struct traced_code *code, const struct trace_step *fetch)
{
    return code->base + (uint32_t)fetch->displacement;
}
