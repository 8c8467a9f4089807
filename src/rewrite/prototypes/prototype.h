/* A prototype says where a function's arguments and result are, and how to show them. It comes from the user (spec.h),
 * from the built-in table (built_in.h) or from DWARF (from_dwarf.h), and ends up in the runtime's table (table.h).
 *
 * This header also has the rules by which the System V ABI gives each argument its place. */
#pragma once

#include "recording/calls/values_format.h"
#include "runtime/abi/prototypes.h"

/* Which result means that errno tells the cause of a failure. */
enum failure_sign {
    FAILS_NEVER,
    FAILS_WITH_MINUS_ONE,
    FAILS_WITH_NULL,
};

/* A zeroed prototype has no arguments and no result. */
struct prototype {
    struct value_source arguments[MAX_ARGUMENTS];
    uint32_t argument_count;
    struct value_source result;
    bool has_result;
    enum failure_sign failure;
    bool always_sets_errno; /* on failure; otherwise errno is shown only if the call has changed it */
};

/* The registers and stack bytes that earlier arguments have taken. */
struct placer {
    uint32_t integers;
    uint32_t vectors;
    uint64_t stack;
};

/* What an argument takes if it is passed in registers. If it needs more than are left, it all goes on the stack. */
struct passing {
    uint32_t integers;
    uint32_t vectors;
    bool is_in_memory; /* it never goes in registers */
    uint64_t size;
    uint64_t alignment;
};

/* Takes the next argument's registers or stack words, and sets the source's place to the first of them. */
void place_argument(struct placer *placer, const struct passing *passing, struct value_source *source);

/* Returns the source of the next argument, which is a number or a pointer, with its place set. */
struct value_source place_scalar(struct placer *placer, struct value_source source);

/* Appends an argument. The last one that fits stands for all further ones. */
void prototype_add(struct prototype *prototype, struct value_source argument);

/* Sets the result and its place. -1 and NULL may mean failure, if the type allows them. */
void prototype_set_result(struct prototype *prototype, struct value_source result);

/* Whether the symbol names a clone that a compiler has made of a function, such as `f.isra.0`. A clone may take other
 * arguments than the source says. */
bool is_clone_name(const char *symbol);

static inline struct value_source value_of(enum value_type type, uint8_t size)
{
    return (struct value_source){(uint8_t)type, size, PLACE_CONSTANT, READ_ALWAYS};
}

static inline struct value_source pointer_value(enum value_reading reading)
{
    return (struct value_source){VALUE_POINTER, sizeof(uint64_t), PLACE_CONSTANT, (uint8_t)reading};
}

/* Whether there is something to read, as opposed to a mark such as VALUE_UNKNOWN. */
static inline bool is_scalar(const struct value_source *source)
{
    return source->size;
}
