/* The table from which the runtime learns where a function's arguments and result are, and how to read them. Graft has
 * applied the calling convention already (src/rewrite/prototypes), so the runtime only follows lists. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    INTEGER_ARGUMENT_REGISTERS = 6,
    VECTOR_ARGUMENT_REGISTERS = 8,
    MAX_ARGUMENTS = 32, /* that are recorded */
};

/* With this bit in its word, an exit probe says that the registers hold no result, as before a tail call. */
#define PROBE_HAS_NO_RESULT (1 << 30)

enum value_place {
    PLACE_CONSTANT, /* the source's `number` is the value */
    PLACE_STACK,    /* `number` bytes above the first stack argument */
    PLACE_ERRNO,
    PLACE_INTEGER, /* plus 0 to 5: rdi, rsi, rdx, rcx, r8 and r9 */
    PLACE_RAX = PLACE_INTEGER + INTEGER_ARGUMENT_REGISTERS,
    PLACE_VECTOR, /* plus 0 to 7: xmm0 to xmm7 */
};

/* What to do with the value at a place. */
enum value_reading {
    READ_ALWAYS,
    READ_AFTER_MINUS_ONE, /* record it only if the value before it is -1 */
    READ_AFTER_ZERO,
    READ_AFTER_CREATING, /* only if the value before it has the flags with which `open` takes a mode */
    READ_STRING,         /* this one and those below are pointers that are followed */
    READ_STRING_START,   /* a string that need not be terminated within `limit` bytes */
    READ_COUNTED_STRING, /* the same, but the value before it is the limit */
    READ_BUFFER,         /* the next integer register has the count of its bytes */
    READ_ITEMS,          /* the next two have the size and the count of its items */
    READ_FORMAT,         /* a format of printf, which describes the arguments behind it */
};

struct value_source {
    uint8_t type;    /* an enum value_type */
    uint8_t size;    /* in bytes; the rest of the register or stack word is undefined */
    uint8_t place;   /* an enum value_place */
    uint8_t reading; /* an enum value_reading */
    int32_t number;
    uint32_t limit; /* for READ_STRING_START */
};

/* The values of one function's entries, or of its exits. */
struct value_list {
    uint8_t count;
    bool follows_pointers;
    bool has_format;
    bool has_errno;
    struct value_source sources[];
};

/* The C library's __errno_location, as it was before any patch. */
struct errno_function {
    uint64_t address; /* zero if it is not known; in the table, a distance from the module's start */
    uint8_t code[24];
};

struct prototype_table {
    struct errno_function errno_function; /* if the module has it */
    /* For each function, the offsets in the table of the struct value_list for its entries and for its exits; or zero.
     * The lists follow. */
    uint32_t lists[][2];
};
