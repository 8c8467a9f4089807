/* The unwinder's core, for any address space: this process, or a copy of another's stack. Freestanding.
 *
 * Nearly every frame follows from a rule that fits one word (unwind/rule.h), and needs only the stack pointer and the
 * frame pointer. The rest take a full step through their unwind row. If that needs a register which the quick steps
 * did not keep, the walk starts over with full steps only. */
#pragma once

#include "binary/cfi/rows.h"
#include "binary/cfi/search.h"

enum {
    UNWIND_FRAME_POINTER = 6,
    UNWIND_REGISTERS = CFI_RETURN_ADDRESS + 1,
    UNWIND_ALL_KNOWN = (1 << UNWIND_REGISTERS) - 1,
    UNWIND_NEAR_BITS = 15,
    UNWIND_FAR_BITS = 15,
    UNWIND_CACHE_WAYS = 4,
};

/* By DWARF number; the return address stands for the instruction pointer. */
struct unwind_registers {
    uint64_t values[UNWIND_REGISTERS];
    uint32_t known;
};

/* Zeroed, it is empty. Threads and address spaces may share one, since each word is read and written whole. */
struct unwind_cache {
    uint8_t likely_sizes[UINT16_MAX + 1]; /* of frames, in words, by the low bits of their keys */
    uint64_t near[1 << UNWIND_NEAR_BITS]; /* the first way, on its own so as to be dense */
    uint64_t far[1 << UNWIND_FAR_BITS][UNWIND_CACHE_WAYS - 1];
};

/* Readable memory. The byte at `address` lies at `address + shift` in this process. */
struct unwind_window {
    uint64_t start;
    uint64_t end;
    uint64_t shift;
};

/* Where a module's unwind information is, in its own addresses. */
struct unwind_module {
    struct span memory;
    uint64_t bias; /* what the process adds to those addresses */
    union {
        struct cfi_location table;
        struct { /* the former names, until their users have moved */
            uint64_t search_table;
            uint64_t eh_frame;
        };
    };
    bool is_permanent;
};

struct unwind_space {
    struct unwind_cache *cache;

    /* Tells apart whatever is ever loaded at this address. Zero if nothing does, and so rules cannot be cached. */
    uint32_t (*identify_module)(const struct unwind_space *space, uint64_t address);

    bool (*describe_module)(const struct unwind_space *space, uint64_t address, struct unwind_module *module);

    /* Finds readable memory that holds `address`. */
    bool (*open_window)(const struct unwind_space *space, uint64_t address, struct unwind_window *window);
};

/* The values are those of enum graft_unwind_end. */
enum unwind_end {
    UNWIND_COMPLETE,
    UNWIND_FULL,
    UNWIND_NO_RULE,
    UNWIND_BAD_STACK,
    UNWIND_GOES_ON,
    UNWIND_NEEDS_REGISTER,
};

struct unwind_walk {
    const struct unwind_space *space;
    uint64_t *frames;
    bool *is_exact; /* may be NULL; only the true ones are written */
    size_t capacity;
    struct unwind_window window; /* may start empty */

    size_t count; /* results */
    enum unwind_end end;
    uint32_t misses;
    uint32_t evictions;
    bool has_guessed;
};

/* The first frame is the registers' own. With `is_exact` it was interrupted; otherwise it is a return address. */
void unwind_stack(struct unwind_walk *walk, const struct unwind_registers *registers, bool is_exact);

/* From the general registers of a ucontext_t. */
void unwind_registers_from_context(const uint64_t *saved, struct unwind_registers *registers);

bool unwind_read(struct unwind_walk *walk, uint64_t address, size_t size, uint64_t *value);
