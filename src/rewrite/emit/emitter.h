/* The state and the steps of emit_file. Private to this folder and its unit tests.
 *
 * The new segments follow the old ones, in this order:
 *
 *     .graft.bss       the runtime's memory, if there is a runtime
 *     .graft.text      the hot parts of all copies, the warm parts, the cold parts, and the runtime's code
 *     .graft.rodata    the origin header and the cloned jump tables; the other read-only sections follow
 *
 * In a file that may be an ELF interpreter, the runtime's memory comes last instead (binary/elf/interpreter.h). */
#pragma once

#include "base/map.h"
#include "binary/x86/assemble.h"
#include "rewrite/dwarf/copies.h"
#include "rewrite/emit/emit.h"

/* One part of a copy: blocks that lie together, under one FDE. An empty part has a size of zero. */
struct part {
    uint64_t address;
    uint32_t size;
    uint32_t alignment;
    uint32_t first;              /* the position of its first block in the function's order */
    uint32_t end;                /* the position behind its last block */
    byte_buffer unwind_program;  /* the CFI instructions of its FDE */
    struct origin_group origins; /* its share of .graft.map, which leads from new addresses to old ones */
    lsda_site_vector call_sites;
    bool has_exception_table;
    uint64_t lsda; /* the address of its exception table, once that is written */
};

/* Where a block lies, and which forms the branch and the jump at its end take. */
struct placed_block {
    uint32_t offset; /* from the start of its part */
    uint8_t part;
    bool branch_is_short;
    bool jump_is_short;
};

struct placed_table {
    uint64_t offset; /* in the emitter's data */
    bool is_shared;  /* an earlier, equal table of the function has the same place, and fills it in */
};

/* What the emitter adds to a plan_function. `blocks` and `tables` have the same indexes as there. */
struct placed_function {
    struct part parts[PART_KINDS];
    struct placed_block *blocks;
    struct placed_table *tables;
    struct lsda_handlers handlers; /* the original's exception actions and types, which all parts repeat */
    sdt_probe_vector sdt_probes;   /* the original's SystemTap probes, at their new addresses */
    bool out_of_reach;             /* some relative field was too small for its distance */
};

/* The guest: code that Graft carries as a small ELF file, and copies into the output. It is either a runtime or the
 * start-up code for huge pages. All addresses are those of the output. */
struct placed_runtime {
    struct image image;
    struct span code; /* its .text, still at the guest's own address */
    uint64_t shift;   /* what to add to one of the guest's own addresses */
    uint64_t memory;  /* the runtime's writable memory */
    uint64_t memory_size;
    uint64_t config; /* the guest's configuration, which lies inside its code */
    uint64_t helpers[HELPER_KINDS];
    uint64_t program_starter; /* for huge pages: the new entry point of a program */
    uint64_t library_starter; /* for huge pages: the new DT_INIT function of a library */
    uint64_t prefaulter;      /* the early resolver that faults relocated data in */
};

struct emitter {
    const struct plan *plan;
    const struct program *program;
    struct placed_function *functions; /* with the same indexes as the plan's */
    copied_function_vector copies;     /* for rewrite/dwarf/, by function; empty unless the plan has sources */
    struct map entries;                /* function index << 32 | block index, by each entry's address in the plan */
    struct placed_runtime runtime;
    uint64_t code_address;
    uint64_t huge_size; /* of the code that goes on huge pages */
    uint64_t data_address;
    byte_buffer code;            /* the new executable segment, at `code_address` */
    byte_buffer data;            /* the new read-only segment, at `data_address` */
    struct extension extension;  /* all that the ELF writer is to add or change */
    struct error *debug_failure; /* why debug information is missing, which is only worth a warning; or NULL */
};

/* The branch and the jump, either of which may be absent, that end a block. */
struct exit_code {
    struct target branch_target;
    struct target jump_target;
    uint8_t condition;
    bool has_branch;
    bool has_jump;
};

/* A stretch of new code that comes from one place in the original, and throughout which inserted code has lowered
 * the stack pointer by `depth` bytes. */
struct stretch {
    uint64_t address;
    uint64_t origin;
    uint32_t size;
    int16_t depth;
    bool is_copy; /* it stands byte for byte for the code from `origin` on; otherwise all of it for that instruction */
};

typedef VECTOR(struct stretch) stretch_vector;

/* Makes the rewritten file in `file`, but does not check it. Call emitter_deinit even after a failure. */
struct error *emitter_init(const struct plan *plan, struct emitter *emitter, byte_buffer *file);
void emitter_deinit(struct emitter *emitter);

/* Gives every part, block and table its address, and makes room for the code and the tables. */
void place_code(struct emitter *emitter);

/* These give new addresses, once place_code has run. `function` is an index into the plan's functions. */
uint64_t block_address(const struct emitter *emitter, uint32_t function, uint32_t block);
uint64_t table_address(const struct emitter *emitter, uint32_t function, uint32_t table);
uint64_t target_new_address(const struct emitter *emitter, uint32_t function, struct target target);

/* The address of the copy's entry for `original`, if there is one; otherwise `original` itself. */
uint64_t entry_new_address(const struct emitter *emitter, uint64_t original);

/* Chooses how the block at `position` of the function's order ends, given the block that follows it. */
struct exit_code exit_code_at(const struct plan_function *function, uint32_t position);

/* Whether an `int3` follows the block, to stop speculation past its return or indirect jump as the original did. */
bool block_ends_with_trap(const struct plan_function *function, const struct plan_block *block);

/* Appends the instructions for an item to `code`. An ITEM_COPY gives none, since its bytes may not fit there. Before
 * place_code is done, only their size and their effect on the stack pointer are right. */
void lower_item(const struct emitter *emitter, uint32_t function, const struct item *item, struct x86_code *code);

/* Writes one copy's code and jump tables, and prepares its unwind tables and address map. Different threads may do
 * so for different functions. */
void write_function(struct emitter *emitter, uint32_t function);

/* A function's unwind rows and the call sites of its exception tables, each sorted by address. */
struct unwind_info {
    cfi_row_vector rows;
    lsda_site_vector sites;
    bool has_exception_table;
};

/* Reads those of an original function, and adds its exception actions and types to `handlers`. */
void unwind_info_init(const struct program *program, const struct function *function, struct unwind_info *info,
                      struct lsda_handlers *handlers);
void unwind_info_deinit(struct unwind_info *info);

/* Derives a part's unwind program and call sites from the original's, by where each stretch of its code came from. */
void describe_unwinding(const struct emitter *emitter, const struct unwind_info *original,
                        const stretch_vector *stretches, struct part *part);

/* Appends the exception tables, .eh_frame and .eh_frame_hdr to the data. */
struct error *write_unwind_tables(struct emitter *emitter);

/* Notes that the data from `start` on is a section. Its contents are filled in once the data has stopped growing. */
void add_data_section(struct emitter *emitter, const char *name, size_t start, uint64_t alignment);

/* Whether the file gets the start-up code for huge pages. */
bool needs_startup_code(const struct plan *plan);

/* Opens the guest that the plan needs, if it needs any: a runtime, or the start-up code for huge pages. */
struct error *open_runtime(struct emitter *emitter);
struct error *open_guest(struct span file, struct placed_runtime *runtime);
struct error *open_huge_page_starter(struct emitter *emitter);

/* Copies the guest's code to `address`, behind the copies, and looks up its symbols. */
void place_runtime(struct emitter *emitter, uint64_t address);

/* Appends the runtime's tables to the data, and fills in its configuration. */
void configure_runtime(struct emitter *emitter);

/* Makes the start-up code for huge pages run first, and tells it where the hot code lies and where to go on. */
void configure_huge_pages(struct emitter *emitter);

/* Reads the finished file back, and compares it with the plan and the original. Fails at the first difference. */
struct error *verify_file(const struct emitter *emitter, struct span file);
