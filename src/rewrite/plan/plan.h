/* A plan says what a rewrite will add to a file: copies of functions, and the patches that lead to them from the
 * original code. It holds no bytes and no new addresses, so it is cheap to edit.
 *
 * A plan is made in four steps. plan_init makes room for the functions. plan_function_init makes a plain copy of each.
 * Layout passes (rewrite/layout/) or probes (rewrite/probes/) edit and order the copies. Lastly plan_patches finds
 * room for the patches. Then rewrite/emit/ turns the plan into a file.
 *
 * function.h describes one copy, items.h the code in it, and targets.h how copies refer to each other. A plan borrows
 * its program and its sources, which must outlive it. */
#pragma once

#include "binary/elf/provenance.h"
#include "rewrite/plan/function.h"
#include "rewrite/plan/heap_hooks.h"
#include "rewrite/plan/runtime.h"

/* A patch is a jump that overwrites original code and leads to a copy. Where there is no room for five bytes, it is a
 * two-byte jump to a trampoline: a five-byte jump in unused bytes nearby.
 *
 *     address:  jmp copy          or          address:     jmp trampoline
 *                                             trampoline:  jmp copy
 */
struct plan_patch {
    uint64_t address;
    uint64_t trampoline; /* or zero */
    uint64_t cut_off_by; /* if the trampoline lies in code that another patch makes dead, that patch's address */
    uint32_t function;   /* an index into the plan's functions */
    uint32_t block;
};

struct plan {
    const struct program *program;
    VECTOR(struct plan_function) functions; /* in the order in which they will lie */
    VECTOR(struct plan_patch) patches;      /* sorted by address */
    struct plan_runtime runtime;
    struct provenance provenance; /* for the file's note; empty for a stand-in, which gets none */
    struct source_map *sources;   /* the original's DWARF, if the copies are to get debug information; or NULL */
    struct heap_hooks heap_hooks; /* for --huge-heap; only in a file without a runtime */
    bool prefaults;               /* see rewrite/plan/prefault.h; only in a file without a runtime */
    bool has_huge_pages;          /* whether the hot code asks for huge pages; only in a file without a runtime */
    uint64_t live_address; /* when attaching: where the new segments go, as an address of the file; otherwise zero */
};

/* Makes room for `function_count` copies, each of which the caller fills in with plan_function_init. */
void plan_init(const struct program *program, size_t function_count, struct plan *plan);
void plan_deinit(struct plan *plan);

/* Finds room for a patch at each entry that wants one. Patches refer to functions by index, so call this only when
 * the functions have their final order. */
void plan_patches(struct plan *plan);
