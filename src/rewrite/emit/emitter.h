/* The steps of emit_file, in order. Private to this folder.
 *
 * The new segments follow the old ones: the runtime's memory if there is a runtime; the code, hot parts first; and
 * the read-only data, which opens with the origin header and the cloned tables. In an interpreter, the runtime's
 * memory comes last (binary/elf/interpreter.h). */
#pragma once

#include "base/map.h"
#include "binary/x86/assemble.h"
#include "rewrite/dwarf/copies.h"
#include "rewrite/emit/emit.h"

/* A function's blocks that lie together, under one FDE. */
struct part {
    uint64_t address;
    uint32_t size;
    uint32_t alignment;
    uint32_t first; /* positions in the function's order */
    uint32_t end;
    byte_buffer unwind_program;
    lsda_site_vector call_sites;
    bool has_exception_table;
    uint64_t lsda;
};

struct placed_block {
    uint32_t offset;
    uint8_t part;
    bool branch_is_short;
    bool jump_is_short;
};

struct placed_table {
    uint64_t offset;
    bool is_shared; /* with an earlier table, which fills it in */
};

struct placed_function {
    struct part parts[PART_KINDS];
    struct placed_block *blocks;
    struct placed_table *tables;
    struct lsda_handlers handlers;
    byte_buffer address_map;
    sdt_probe_vector sdt_probes;
    bool out_of_reach;
};

struct placed_runtime {
    struct image image;
    struct span code;
    uint64_t shift; /* from the runtime's own addresses to the file's */
    uint64_t memory;
    uint64_t memory_size;
    uint64_t config;
    uint64_t helpers[HELPER_KINDS];
    uint64_t program_starter;
    uint64_t library_starter;
};

struct emitter {
    const struct plan *plan;
    const struct program *program;
    struct placed_function *functions;
    copied_function_vector copies; /* by function; empty unless the plan has sources */
    struct map entries;            /* by original address: the function's number times 2^32, plus the block's */
    struct placed_runtime runtime;
    uint64_t code_address;
    uint64_t huge_size; /* of the code that goes on huge pages */
    uint64_t data_address;
    byte_buffer code;
    byte_buffer data;
    struct extension extension;
    struct error *debug_failure;
};

/* The branch and the jump, either of which may be absent, that end a block. */
struct exit_code {
    struct target branch_target;
    struct target jump_target;
    uint8_t condition;
    bool has_branch;
    bool has_jump;
};

/* A run of new code with one origin and one depth of the stack. */
struct trace {
    uint64_t address;
    uint64_t origin;
    uint32_t size;
    int16_t depth;
    bool is_copy;
};

typedef VECTOR(struct trace) trace_vector;

/* Runs all the steps but the last. The emitter needs emitter_deinit even after a failure. */
struct error *emitter_init(const struct plan *plan, struct emitter *emitter, byte_buffer *file);
void emitter_deinit(struct emitter *emitter);

/* Gives every part, block and table its address, and makes room for the code and the tables. */
void place_code(struct emitter *emitter);

uint64_t block_address(const struct emitter *emitter, uint32_t function, uint32_t block);
uint64_t table_address(const struct emitter *emitter, uint32_t function, uint32_t table);
uint64_t target_new_address(const struct emitter *emitter, uint32_t function, struct target target);

/* The address of the copy if `original` is an entry of one; else `original`. */
uint64_t entry_new_address(const struct emitter *emitter, uint64_t original);

/* For the block at `position` in the function's order. */
struct exit_code exit_code_at(const struct plan_function *function, uint32_t position);

/* Whether an `int3` follows the block, to stop speculation past its return or indirect jump as the original did. */
bool block_ends_with_trap(const struct plan_function *function, const struct plan_block *block);

/* Encodes any item but ITEM_COPY. Before place_code is done, only the size and the depth are right. */
void lower_item(const struct emitter *emitter, uint32_t function, const struct item *item, struct x86_code *code);

/* Writes one function's code and tables, and prepares its unwind information. Safe beside other functions. */
void write_function(struct emitter *emitter, uint32_t function);

/* The original's unwind rows and call sites, sorted. */
struct original_frames {
    cfi_row_vector rows;
    lsda_site_vector sites;
    bool has_exception_table;
};

void original_frames_init(const struct program *program, const struct function *function,
                          struct original_frames *frames, struct lsda_handlers *handlers);
void original_frames_deinit(struct original_frames *frames);

/* Derives a part's unwind program and call sites from where its code came from. */
void describe_frames(const struct emitter *emitter, const struct original_frames *original, const trace_vector *traces,
                     struct part *part);

/* Appends the exception tables, .eh_frame and .eh_frame_hdr to the data. */
struct error *write_frames(struct emitter *emitter);

/* Notes that the data from `start` on is a section. Its contents are filled in once the data has stopped growing. */
void add_data_section(struct emitter *emitter, const char *name, size_t start, uint64_t alignment);

/* The runtime, or the start-up code for huge pages, if the plan has either. */
struct error *open_runtime(struct emitter *emitter);
struct error *open_guest(struct span file, struct placed_runtime *runtime);
struct error *open_huge_page_starter(struct emitter *emitter);

/* Copies the runtime's code to `address`, behind the copies. */
void place_runtime(struct emitter *emitter, uint64_t address);

/* Appends the runtime's tables to the data, and fills in its configuration. */
void configure_runtime(struct emitter *emitter);
void configure_huge_pages(struct emitter *emitter);

/* Reads the finished file back, and holds it against the plan and the original. */
struct error *verify_file(const struct emitter *emitter, struct span file);
