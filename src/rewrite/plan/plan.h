/* What the new segment will hold: copies of functions, as blocks of items, in order; and the patches that lead to
 * them. A plan has no bytes and no new addresses. Probes and layout passes edit it, and rewrite/emit/ carries it out.
 */
#pragma once

#include "base/buffer.h"
#include "recording/format.h"
#include "rewrite/program/graph.h"

/* Where control goes: a block of the same copy, or an original address. An address that is an entry of a moved
 * function stands for its copy. */
struct target {
    uint64_t bits;
};

#define TARGET_IS_BLOCK (UINT64_C(1) << 63)

static inline struct target target_block(uint32_t block)
{
    return (struct target){TARGET_IS_BLOCK | block};
}

static inline struct target target_address(uint64_t address)
{
    return (struct target){address & ~TARGET_IS_BLOCK};
}

/* The original code, even if a copy has an entry there. */
#define TARGET_IS_ORIGINAL (UINT64_C(1) << 61)

/* NO_INDEX for an address. */
static inline uint32_t block_of_target(struct target target)
{
    return target.bits & TARGET_IS_BLOCK ? (uint32_t)target.bits : NO_INDEX;
}

/* A side door is an entry of a copy that stands for no original address: only other copies use it. It has a key in
 * the place of one. `door` is a block's number, or IMPORT_ENTRY. */
enum {
    IMPORT_ENTRY = (1 << 24) - 1
};

static inline uint64_t internal_entry(const struct function *function, uint32_t door)
{
    return UINT64_C(1) << 62 | (uint64_t)function->first_fragment << 24 | door;
}

/* The address of the function whose IMPORT_ENTRY has this key; zero for any other key or address. */
static inline uint64_t import_entry_function(const struct program *program, uint64_t key)
{
    bool is_door = key >> 62 == 1 && (key & IMPORT_ENTRY) == IMPORT_ENTRY;
    return is_door ? program->fragments.items[(uint32_t)(key >> 24)].start : 0;
}

enum item_kind {
    /* These stand for the `size` original bytes at `origin`. */
    ITEM_COPY,       /* whole instructions, as they are */
    ITEM_RELATIVE,   /* one instruction whose field at `field_offset` refers to the address `value` */
    ITEM_CALL,       /* a direct call to `value`, or to its copy */
    ITEM_TABLE_LOAD, /* the load of table number `value`, from its clone */

    /* These are inserted, and unwind as the instruction at `origin` does. */
    ITEM_SET_ADDRESS, /* these four take `reg` and `value` */
    ITEM_SET_INTEGER,
    ITEM_COMPARE_ADDRESS,
    ITEM_COMPARE_INTEGER,
    ITEM_COMPARE_BASE,     /* `reg` with the base of table number `value`, whose entries are relocated */
    ITEM_COMPARE_GOT_SLOT, /* the GOT slot at `value` with the file's own definition; `reg` is an x86_scratch */
    ITEM_COMPARE_TARGET,   /* of the indirect branch at `origin` with `value`; `reg` is an x86_scratch */
    ITEM_PUSH_ADDRESS,     /* `value`, as a call would */
    ITEM_CALL_ENTRY,       /* calls the entry `value` */
    ITEM_CALL_GOT_SLOT,    /* these two go through the slot at `value` */
    ITEM_JUMP_GOT_SLOT,
    ITEM_JUMP_AS_CALL, /* the indirect jump at `origin`, made a call */
    ITEM_SAVE_FLAGS,
    ITEM_RESTORE_FLAGS,
    ITEM_COUNT, /* these three add one to the function's counter number `value` */
    ITEM_COUNT_ATOMICALLY,
    ITEM_COUNT_THROUGH_REGISTER,
    ITEM_COUNT_BY_INDEX,   /* the same, `value` on by the index into table number `size`; changes the flags */
    ITEM_GATE,             /* starts the runtime, in a process where it has not run yet; changes the flags */
    ITEM_REPORT_TARGET,    /* of the indirect branch at `origin`, which is the function's site number `value` */
    ITEM_TRANSLATE_TARGET, /* the same, and goes to the target's landing if it has one */
    ITEM_COMPARE_USUAL,    /* as ITEM_COMPARE_TARGET, with the usual target of site number `value` */
    ITEM_COUNT_USUAL,
    ITEM_TRACE,              /* an entry or an exit; `value` is what the probe passes, but for the function */
    ITEM_TRACE_RESUME,       /* the same; the return address lies `size` bytes above register `reg` */
    ITEM_MEMORY_SLOW_PATH,   /* calls the helper for memory, for the reason `value` */
    ITEM_CHECK_BUFFER,       /* the same if the thread's slot is full; changes the flags */
    ITEM_LOG,                /* the function's segment number `size`; `value` lists registers as x86_log does */
    ITEM_BEFORE_SYSTEM_CALL, /* lets the runtime see if it enters a sandbox; `value` is the kind of site */
    ITEM_LAND,               /* opens a landing */
};

struct item {
    uint64_t origin;
    uint64_t value;
    uint32_t size;
    uint32_t next; /* in its block, or NO_INDEX */
    uint8_t kind;
    uint8_t reg;
    uint8_t field_offset;
};

enum exit_kind {
    EXIT_NONE, /* the last item returns, or jumps to who knows where */
    EXIT_GOTO,
    EXIT_BRANCH,
    EXIT_TABLE, /* the last item jumps through table number `table` */
};

struct plan_edge {
    struct target target;
    uint64_t count;
};

struct plan_block {
    struct plan_edge next;  /* of a goto or a branch */
    struct plan_edge taken; /* of a branch */
    uint64_t count;
    uint64_t exit_origin; /* the instruction that the exit unwinds as */
    uint64_t host;        /* if the block was inlined: the call that all of it unwinds as */
    x86_state live;       /* at its start */
    uint32_t first_item;
    uint32_t last_item;
    uint32_t table;
    uint32_t rank; /* its place in the original order */
    int16_t depth; /* how far inserted code has lowered the stack at its start */
    uint8_t flow;  /* unless it is X86_NEXT, the block still ends with the original instruction at `exit_origin` */
    uint8_t exit;
    uint8_t condition;
};

struct plan_table {
    struct x86_dispatch form;
    uint64_t address;
    uint64_t relative_to; /* what the dispatch adds to an entry of the clone */
    bool adds_base;       /* see x86_put_table_load */
    uint32_t fallback;    /* the block that uses the old table when a check fails, or NO_INDEX */
    VECTOR(struct plan_edge) entries;
};

struct plan_entry {
    uint64_t address;
    uint32_t block;       /* for other copies, and the unwinder */
    uint32_t patch_block; /* for the original; NO_INDEX if it needs no patch */
    bool is_patched;
};

/* Where a translated jump to `address` goes. */
struct plan_landing {
    uint64_t address;
    uint32_t block;
};

/* Each part of a copy lies with the same part of all others. */
enum part_kind {
    PART_HOT,
    PART_WARM,
    PART_COLD,
    PART_KINDS,
};

/* A transfer through a pointer that now goes straight to the copy. */
struct shortcut {
    uint64_t from; /* the instruction's last byte */
    uint64_t to;
};

/* Marks that hold for the original's byte at `address` under this plan, beyond the program's own. */
struct added_mark {
    uint64_t address;
    uint8_t marks;
};

/* The first blocks are those of the function's graph, with the same numbers. */
struct plan_function {
    const struct function *function;
    VECTOR(struct plan_block) blocks;
    VECTOR(struct item) items;
    VECTOR(struct plan_table) tables;
    VECTOR(struct plan_entry) entries; /* sorted */
    VECTOR(struct plan_landing) landings;
    VECTOR(struct shortcut) shortcuts;
    VECTOR(struct added_mark) added_marks;
    index_vector order;
    uint32_t part_ends[PART_KINDS]; /* positions in the order */
    uint32_t first_counter;         /* or segment */
    uint32_t first_site;
    enum r11_use r11_use; /* of the original function, and of what was inlined into it */
};

/* A jump over old code. With a `trampoline`, it is a short one to a long one there. */
struct plan_patch {
    uint64_t address;
    uint64_t trampoline;
    uint64_t cut_off_by; /* the patch behind which the trampoline lies in dead code; zero if it lies in padding */
    uint32_t function;
    uint32_t block;
};

/* What the user asks of a memory trace. */
struct memory_options {
    uint64_t skip; /* instructions */
    uint64_t limit;
    uint64_t max_size;
    uint64_t packer; /* as a slot's owner: the Graft that consumes the rings; or zero */
    bool has_pages;
};

/* What an instrumented file needs for its runtime. */
struct plan_runtime {
    enum recording_kind kind; /* zero if the file needs no runtime */
    bool is_exact;
    byte_buffer description;
    uint64_t key;
    uint64_t counter_count;
    uint64_t site_count;
    uint64_t target_capacity;
    const char *folder;    /* where to record whatever the environment says, or NULL */
    const char *loss_pipe; /* the FIFO through which to count a loss when no file can be written, or NULL */
    bool is_private;       /* not everyone may read the original */

    struct memory_options memory;
    byte_buffer runs; /* these two are empty unless the runtime needs them */
    byte_buffer steps;
    uint32_t first_number;
    uint32_t run_count;
};

struct plan {
    const struct program *program;
    VECTOR(struct plan_function) functions; /* in their order in the segment */
    VECTOR(struct plan_patch) patches;
    struct plan_runtime runtime;
    struct source_map *sources; /* with DWARF, which the copies then get too; or NULL */
    bool has_huge_pages;        /* only without a runtime */
    uint64_t live_address; /* for a running process: where the new segments go, in the file's addresses; else zero */
};

/* Makes room for the functions, which the caller then fills in. */
void plan_init(const struct program *program, size_t function_count, struct plan *plan);
void plan_deinit(struct plan *plan);

/* Plans a plain copy, in the original order, with its jump tables cloned. */
void plan_function_init(const struct program *program, const struct graph *graph, struct plan_function *function);
void plan_function_deinit(struct plan_function *function);

/* Gives back spare memory, once the function is complete. */
void plan_function_trim(struct plan_function *function);

/* Whether old code that calls the function misses the copy. */
bool plan_function_is_partial(const struct plan_function *function);

/* Chooses the patches. Comes last: they refer to functions by their place. */
void plan_patches(struct plan *plan);

/* Ranks leave room around each block of the graph. */
enum rank_offset {
    RANK_GATE,
    RANK_INTERNAL_ENTRY,
    RANK_BEFORE,
    RANK_AT,
    RANK_AFTER,
    RANK_STEP,
};
#define RANK_LAST UINT32_MAX

static inline uint32_t rank_of(uint32_t graph_block, enum rank_offset offset)
{
    return graph_block * RANK_STEP + offset;
}

/* Adds an empty block that goes on to `next`, and returns its number. Pointers to blocks become invalid. */
uint32_t plan_add_block(struct plan_function *function, struct plan_edge next, uint64_t origin, uint32_t rank);

void plan_append(struct plan_function *function, uint32_t block, struct item item);

/* Puts an item before the block's original instruction at its `origin`, behind those already put there. */
void plan_insert(struct plan_function *function, uint32_t block, struct item item);

void plan_prepend(struct plan_function *function, uint32_t block, struct item item);

/* Moves the block's last original instruction, and its exit, to a new block behind it. Returns that one. */
uint32_t plan_split_last(struct plan_function *function, uint32_t block);

/* Puts an item in the place of the block's last original instruction; with NULL, nothing. */
void plan_replace_last(struct plan_function *function, uint32_t block, const struct item *item);

/* Makes the block end in a branch. Its count is shared out between the two ways. */
void plan_branch(struct plan_function *function, uint32_t block, uint8_t condition, struct plan_edge taken,
                 struct target next);

/* Adds a copy of a block of `source`, which may be the same function. Its ways lead where the original's do. */
uint32_t plan_clone_block(struct plan_function *function, const struct plan_function *source, uint32_t block);

/* Does nothing if there is one at that address. */
void plan_add_entry(struct plan_function *function, uint64_t address, uint32_t block);

/* The block that follows this position of the order in memory, or NO_INDEX. */
uint32_t plan_block_after(const struct plan_function *function, uint32_t position);

void plan_order_by_rank(struct plan_function *function);

/* Puts all blocks in the first part, in their present order. */
void plan_join_parts(struct plan_function *function);

/* The entry at `address`, or NULL. */
struct plan_entry *plan_entry_at(const struct plan_function *function, uint64_t address);

static inline bool item_is_original(const struct item *item)
{
    return item->kind <= ITEM_TABLE_LOAD;
}

/* NULL for NO_INDEX, so that a loop can follow `next`. */
static inline struct item *plan_item(const struct plan_function *function, uint32_t index)
{
    return index == NO_INDEX ? NULL : &function->items.items[index];
}

#define plan_for_each_item(item, function, block)                                                                      \
    for (struct item * (item) = plan_item(function, (block)->first_item); (item);                                      \
         (item) = plan_item(function, (item)->next))

/* The ways out of a goto or a branch: `next`, then `taken`. */
static inline uint32_t plan_edge_count(const struct plan_block *block)
{
    return (block->exit == EXIT_GOTO) + 2U * (block->exit == EXIT_BRANCH);
}

static inline struct plan_edge *plan_edge_at(const struct plan_block *block, uint32_t index)
{
    return (struct plan_edge *)(index ? &block->taken : &block->next);
}
