/* The unwinder's core. It walks a stack in any address space: this process, or a copy of another's stack. Freestanding,
 * so libgraft, the call tracer's runtime and the sampler all use it. It takes no lock and allocates nothing.
 *
 * Nearly every stack frame follows from a cached rule that fits one word (unwind/rule.h). Such a quick step needs and
 * keeps only the stack pointer and the frame pointer. Other frames take a full step through their unwind row. If that
 * needs a register which the quick steps did not keep, the walk starts over with full steps only. */
#pragma once

#include "binary/cfi/rows.h"
#include "binary/cfi/search.h"

enum {
    UNWIND_FRAME_POINTER = 6, /* the DWARF number of %rbp */
    UNWIND_REGISTERS = CFI_RETURN_ADDRESS + 1,
    UNWIND_ALL_KNOWN = (1 << UNWIND_REGISTERS) - 1,
    UNWIND_NEAR_BITS = 15,
    UNWIND_FAR_BITS = 15,
    UNWIND_CACHE_WAYS = 4,
};

/* The registers of one stack frame, by DWARF number. The return address stands for the instruction pointer. */
struct unwind_registers {
    uint64_t values[UNWIND_REGISTERS];
    uint32_t known; /* a bit for each value that is valid */
};

/* A set-associative cache of rules. A zeroed one is empty. Threads and address spaces may share one without a lock,
 * since each word is read and written whole. */
struct unwind_cache {
    uint8_t likely_sizes[UINT16_MAX + 1]; /* predicted frame sizes in words, by the low bits of the key */
    uint64_t near[1 << UNWIND_NEAR_BITS]; /* the first way of each set, kept apart so as to be dense */
    uint64_t far[1 << UNWIND_FAR_BITS][UNWIND_CACHE_WAYS - 1]; /* the other ways */
};

/* A range of the walked address space that can be read. The byte at `address` lies at `address + shift` in this
 * process. */
struct unwind_window {
    uint64_t start;
    uint64_t end;
    uint64_t shift;
};

/* Where the unwind information of a module, which is a loaded program or library, lies. Addresses are the module's
 * own. */
struct unwind_module {
    struct span memory; /* bytes that hold .eh_frame and .eh_frame_hdr */
    uint64_t bias;      /* what the process adds to the module's addresses */
    struct cfi_location table;
    bool is_permanent; /* it is never unloaded, so its rules need no identity */
};

/* What the instructions show of a stack frame that has no unwind row. */
enum unwind_inference {
    UNWIND_INFERRED_NOTHING,   /* so the frame pointer may be tried */
    UNWIND_INFERRED_NO_GUESS,  /* only that the frame pointer is not to be trusted */
    UNWIND_INFERRED_OUTERMOST, /* the process started here */
    UNWIND_INFERRED_ROW,
};

/* An address space, as the callbacks through which a walk learns about it. */
struct unwind_space {
    struct unwind_cache *cache;

    /* Returns a number that tells the module at `address` from any other that is ever loaded there. Zero means that
     * there is no such number, and then only a permanent module's rules are cached. */
    uint32_t (*identify_module)(const struct unwind_space *space, uint64_t address);

    /* Finds the module that holds `address`. Returns false if there is none. */
    bool (*describe_module)(const struct unwind_space *space, uint64_t address, struct unwind_module *module);

    /* Finds readable memory that holds `address`. Returns false if there is none. */
    bool (*open_window)(const struct unwind_space *space, uint64_t address, struct unwind_window *window);

    /* These two may be NULL. `address` is a return address, unless `is_exact` is set. */

    /* Works out a row for code that has none. */
    enum unwind_inference (*infer_row)(const struct unwind_space *space, uint64_t address, bool is_exact,
                                       struct cfi_row *row);

    /* Works out how far the frame pointer lies above the stack pointer, for a walk that does not know it. `function` is
     * the range of the FDE, by the module's own addresses. */
    bool (*infer_frame_pointer)(const struct unwind_space *space, uint64_t address, uint64_t stack,
                                struct span function, uint64_t *distance);
};

/* How a step or a walk ended. A finished walk has one of the values that enum graft_unwind_end shares and explains. */
enum unwind_end {
    UNWIND_COMPLETE,
    UNWIND_FULL,
    UNWIND_NO_RULE,
    UNWIND_BAD_STACK,
    UNWIND_GOES_ON,        /* of a step: it reached the caller */
    UNWIND_NEEDS_REGISTER, /* of a step: it needs a register that is not known */
};

/* One walk. The caller sets `space`, `frames` and `capacity`, may set `is_exact` and `window`, and zeroes the
 * results. */
struct unwind_walk {
    const struct unwind_space *space;
    uint64_t *frames; /* receives an address for each stack frame, the innermost first */
    bool *is_exact;   /* NULL, or all false; set where an address is no return address */
    size_t capacity;
    struct unwind_window window; /* the last memory found readable; may start empty */

    size_t count; /* of the frames stored */
    enum unwind_end end;
    uint32_t misses;    /* rules that had to be read from unwind information */
    uint32_t evictions; /* rules that were dropped from the cache to make room */
    bool has_guessed;   /* some frame had no unwind information, and its caller was guessed */
};

/* Walks the stack. The first address stored is that in `registers`. With `is_exact` it is an interrupted instruction;
 * otherwise it is a return address, and is looked up one byte earlier. */
void unwind_stack(struct unwind_walk *walk, const struct unwind_registers *registers, bool is_exact);

/* Converts the general registers of a ucontext_t, its `gregs`, to DWARF's order. */
void unwind_registers_from_context(const uint64_t *saved, struct unwind_registers *registers);

/* Reads a number of up to 8 bytes from the walked address space. Returns false if it cannot be read. */
bool unwind_read(struct unwind_walk *walk, uint64_t address, size_t size, uint64_t *value);
