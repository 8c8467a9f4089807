/* Records arguments and results. The probe of a function that has a prototype first calls graft_trace_values, which
 * writes a value record (src/recording/calls/values_format.h), and then reports its event as any other probe does.
 *
 * The fast path runs on the program's stack with signals enabled. It commits each word by a compare-and-swap, as the
 * helper for events does. If a handler has recorded in between, or the buffer is full, the record is left unclosed and
 * the slow path writes it anew.
 *
 * A pointer is followed only after the kernel has said that its page can be read, which is the one system call that a
 * fast path makes. The slow path follows pointers where that is not enough: another thread might unmap the page before
 * it is read, or a seccomp filter might forbid the question. */
#pragma once

#include "calls.h"
#include "recording/calls/values_format.h"

#pragma GCC visibility push(hidden)

_Static_assert(offsetof(struct runtime_config, prototypes) == CONFIG_PROTOTYPES, "the assembler knows it");

/* What graft_trace_values has on the stack. */
struct pushed_values {
    uint64_t registers[INTEGER_ARGUMENT_REGISTERS + 1]; /* from PLACE_INTEGER to PLACE_RAX */
    uint64_t spare[3];                                  /* r10, r11 and the flags */
    uint64_t return_address;
    uint64_t probe;
    uint8_t red_zone[128];
    uint64_t caller; /* at an entry, the function's return address; its stack arguments follow */
};

/* ---- What graft_trace_values calls: values.c ---- */

/* The fast path. Returns false if the slow path is needed. */
bool record_values(const struct pushed_values *pushed);
void record_values_slowly(const struct pushed_values *pushed);

/* Whether the slow path would record nothing. It has the limits of try_without_system_calls. */
bool values_would_be_lost(void);

/* ---- The program's memory: peek.c. Only for slow paths. ---- */

/* Copies at most MAX_STRING_BYTES + 1 bytes from the program, as far as they can be read, and returns how many. */
uint64_t peek(const struct thread *thread, uint64_t address, uint64_t size, uint8_t *bytes);

/* Whether the page of `address` can be read. It is false if a sandbox forbids the question. */
bool can_peek(uint64_t address);

/* ---- errno: errno.c ---- */

/* Tells the hub of this module's __errno_location, if it has one. The caller holds the hub's lock. */
void note_errno_function(struct hub *hub);

/* The thread's errno; a word that stays zero if that cannot be found; or NULL if it may be later. Only for slow
 * paths. */
const int32_t *find_errno(const struct thread *thread);

/* ---- The arguments of printf: formats.c ---- */

/* Lists where the arguments are that a format describes, and returns how many of the MAX_ARGUMENTS sources it has
 * filled. The format is in the integer register at `place`, and no named argument follows it. */
uint32_t list_format_arguments(const char *format, bool is_cut, uint32_t place, struct value_source *sources);

static inline const struct prototype_table *module_prototypes(void)
{
    return graft_config.prototypes ? config_place(graft_config.prototypes) : NULL;
}

#pragma GCC visibility pop
