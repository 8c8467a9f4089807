/* Lets copies bypass the PLT.
 *
 * A call to another file goes straight through its GOT slot:
 *
 *     call  puts@plt      becomes      call  *puts@GOTPCREL(%rip)
 *
 * A library also calls its own exports through the PLT, since another file may interpose them. The copy of such a
 * function gets an import entry: an internal entry whose entry stub checks that the GOT slot still holds this very
 * function. Other copies call that directly, and interposition still works:
 *
 *     f.import:    lea  old_f(%rip), %r11
 *                  cmp  f@GOTPCREL(%rip), %r11
 *                  jne  interposed
 *     f:           ...
 *     interposed:  jmp  *f@GOTPCREL(%rip)
 */
#pragma once

#include "base/map.h"
#include "rewrite/plan/plan.h"

enum {
    IMPORT_ENTRY_SIZE = 20 /* about how many bytes the entry stub takes */
};

/* The functions that get an import entry. Start with a zeroed value whose `program` is set. Once it is filled, any
 * number of threads may read it. */
struct imports {
    const struct program *program;
    struct map got_slots; /* the GOT slot that each import entry checks, by its function's address */
};

/* Notes that the function for which `got_slot` stands gets an import entry. The caller must see to it that the
 * function moves. Does nothing if it has one already, is no plain function of this file, or reads the flags that it
 * is entered with. */
void imports_add_entry(struct imports *imports, const struct relocation *got_slot);
void imports_deinit(struct imports *imports);

/* Adds a block that jumps through the GOT slot as its PLT stub would, and returns it. */
uint32_t add_jump_through(const struct program *program, struct plan_function *function, uint64_t got_slot,
                          uint64_t origin, uint64_t count, uint32_t rank);

/* Adds the function's import entry, if it is to get one. `count` is how often the profile would have used it. Call
 * this after adding probes at the function's entry, so that these calls pass them too. */
void add_import_entry(const struct imports *imports, const struct graph *graph, uint64_t count,
                      struct plan_function *function);

/* Redirects the function's calls and tail calls of imports: to an import entry where there is one, and otherwise
 * through the GOT slot. */
void bypass_linkage_table(const struct imports *imports, struct plan_function *function);
