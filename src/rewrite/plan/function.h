/* The planned copy of one function, and the operations with which passes and probes edit it.
 *
 * A copy is a control-flow graph. Each block is a linked list of items (items.h) and an exit, which says where control
 * goes next but not how: the emitter chooses the jumps and branches once the order is known. Blocks and items are only
 * ever added, so their indexes stay valid, while pointers to them last only until the next one is added.
 *
 * Different threads may edit different functions at once. A copy borrows its `function` from the program, and does not
 * need the graph that it was made from. */
#pragma once

#include "rewrite/plan/items.h"
#include "rewrite/plan/targets.h"

/* How control leaves a block. */
enum exit_kind {
    EXIT_NONE,   /* the last item returns, or jumps to a target that is not known */
    EXIT_GOTO,   /* to `next` */
    EXIT_BRANCH, /* to `taken` if `condition` holds, and otherwise to `next` */
    EXIT_TABLE,  /* the last item jumps through the clone of `table` */
};

struct plan_edge {
    struct target target;
    uint64_t count; /* how often the profile saw it taken */
};

struct plan_block {
    struct plan_edge next;
    struct plan_edge taken;
    uint64_t count;       /* how often the profile saw it run */
    uint64_t exit_origin; /* the original instruction that the exit unwinds as */
    uint64_t host;        /* if the block was inlined, the call that it replaces and unwinds as; otherwise zero */
    x86_state live;       /* the registers and flags that are live at its start */
    uint32_t first_item;  /* NO_INDEX if the block is empty, as is `last_item` */
    uint32_t last_item;
    uint32_t table;    /* of a dispatch, in its first block and in the one with EXIT_TABLE; otherwise NO_INDEX */
    uint32_t rank;     /* its place in the original order; see rank_of */
    int16_t depth;     /* how many bytes inserted code has lowered the stack pointer by, at its start */
    uint8_t flow;      /* the last item's x86_flow, if it is the instruction at `exit_origin`; else X86_NEXT */
    uint8_t exit;      /* an enum exit_kind */
    uint8_t condition; /* of EXIT_BRANCH: an x86 condition code, such as X86_EQUAL */
};

/* The clone of a jump table. A dispatch is the code that loads an entry and jumps there; each has its own clone here,
 * and the emitter merges equal ones. */
struct plan_table {
    struct x86_dispatch form;
    uint64_t address;     /* of the original table */
    uint64_t relative_to; /* what the dispatch adds to an entry of the clone */
    bool adds_base;       /* the original's entries are relocated pointers, but the clone's are offsets from the base */
    uint32_t fallback;    /* the block that uses the original table when a check fails; NO_INDEX without checks */
    VECTOR(struct plan_edge) entries;
};

/* A place where control may come into the copy from outside. */
struct plan_entry {
    uint64_t address;     /* in the original, or from internal_entry */
    uint32_t block;       /* where other copies and the unwinder come in */
    uint32_t patch_block; /* where the patch at `address` leads; NO_INDEX if the entry needs no patch */
    bool is_patched;      /* whether plan_patches found room for that patch */
};

/* In instrumented code, the runtime translates the target of an indirect jump that Graft did not understand, so that
 * control stays in the copy. A landing is the block that such a jump to the original `address` then goes to. */
struct plan_landing {
    uint64_t address;
    uint32_t block;
};

/* A copy is split into parts by how often its blocks ran. The hot parts of all copies lie together, then the warm
 * parts, and then the cold ones, which never ran. */
enum part_kind {
    PART_HOT,
    PART_WARM,
    PART_COLD,
    PART_KINDS,
};

/* A usual target of an indirect branch, to whose copy a guard now leads directly. Only layout/forecast.h needs these.
 */
struct promotion {
    uint64_t from; /* the branch's last byte */
    uint64_t to;
};

/* MARK_ bits that this plan adds to the program's own for the original byte at `address`, to keep patches off it. */
struct added_mark {
    uint64_t address;
    uint8_t marks;
};

struct plan_function {
    const struct function *function;
    VECTOR(struct plan_block) blocks; /* they start with the blocks of the function's graph, at the same indexes */
    VECTOR(struct item) items;
    uint8_t *packed; /* the blocks and items, if the copy is packed (packing.h); otherwise NULL */
    VECTOR(struct plan_table) tables;
    VECTOR(struct plan_entry) entries; /* sorted by address */
    VECTOR(struct plan_landing) landings;
    VECTOR(struct promotion) promotions;
    VECTOR(struct added_mark) added_marks;
    index_vector order;             /* the blocks, as they will lie in memory; a "position" is an index into this */
    uint32_t part_ends[PART_KINDS]; /* the position behind each part's last block */
    bool is_within;                 /* --within names it, which its entry probes report */
    uint32_t first_counter;         /* the number that its counter zero has in the whole file */
    uint32_t first_site;            /* the number that its site zero has in the whole file */
    uint32_t first_run;             /* the number that its run zero has in a memory trace */
    enum r11_use r11_use;           /* of the original function, and of what was inlined into it */
};

/* Plans a plain copy: the graph's blocks in their original order, with jump tables cloned. */
void plan_function_init(const struct program *program, const struct graph *graph, struct plan_function *function);
void plan_function_deinit(struct plan_function *function);

/* Gives back spare memory. Call it when the function has stopped growing. */
void plan_function_trim(struct plan_function *function);

/* Whether the function's own entry found no room for its patch, so that calls from old code miss the copy. */
bool plan_function_is_partial(const struct plan_function *function);

/* A block's rank is its key for plan_order_by_rank. Each block of the graph owns RANK_STEP ranks, so that added blocks
 * can be put just before or behind it. Blocks of equal rank lie in the order in which they were added. */
enum rank_offset {
    RANK_GATE,
    RANK_INTERNAL_ENTRY,
    RANK_BEFORE,
    RANK_AT, /* the graph's block itself */
    RANK_AFTER,
    RANK_STEP,
};
#define RANK_LAST UINT32_MAX /* out of line, behind the graph's last block */

static inline uint32_t rank_of(uint32_t graph_block, enum rank_offset offset)
{
    return graph_block * RANK_STEP + offset;
}

/* Adds an empty block that goes on to `next`, has the count of `next`, and unwinds as the instruction at `origin`.
 * Returns its index. The block is in no order until plan_order_by_rank is called. */
uint32_t plan_add_block(struct plan_function *function, struct plan_edge next, uint64_t origin, uint32_t rank);

void plan_append(struct plan_function *function, uint32_t block, struct item item);
void plan_prepend(struct plan_function *function, uint32_t block, struct item item);

/* Puts the item just before the original instruction at `item.origin`, behind any that were put there earlier. */
void plan_insert(struct plan_function *function, uint32_t block, struct item item);

/* Moves the block's last original instruction, and its exit, to a new block behind it. Returns the new block. */
uint32_t plan_split_last(struct plan_function *function, uint32_t block);

/* Replaces the block's last original instruction by `item`, or just removes it if `item` is NULL. */
void plan_replace_last(struct plan_function *function, uint32_t block, const struct item *item);

/* Makes the block end in a conditional branch. The edge to `next` gets what `taken` leaves of the block's count. */
void plan_branch(struct plan_function *function, uint32_t block, uint8_t condition, struct plan_edge taken,
                 struct target next);

/* Adds a clone of a block of `source`, which may be `function` itself, and returns it. Its edges are not adjusted. */
uint32_t plan_clone_block(struct plan_function *function, const struct plan_function *source, uint32_t block);

/* Adds an entry that needs no patch, unless there is an entry at `address` already. */
void plan_add_entry(struct plan_function *function, uint64_t address, uint32_t block);

/* The entry at `address`, or NULL. */
struct plan_entry *plan_entry_at(const struct plan_function *function, uint64_t address);

/* The block that follows this position in memory, or NO_INDEX at the end of a part. */
uint32_t plan_block_after(const struct plan_function *function, uint32_t position);

/* Orders all blocks by rank, starting at the function's own entry, and puts them in the hot part. */
void plan_order_by_rank(struct plan_function *function);

/* Puts all blocks in the hot part, in their present order. */
void plan_join_parts(struct plan_function *function);

/* The item with this index, or NULL for NO_INDEX, so that a loop can follow `next`. */
static inline struct item *plan_item(const struct plan_function *function, uint32_t index)
{
    return index == NO_INDEX ? NULL : &function->items.items[index];
}

#define plan_for_each_item(item, function, block)                                                                      \
    for (struct item * (item) = plan_item(function, (block)->first_item); (item);                                      \
         (item) = plan_item(function, (item)->next))

/* How many edges leave the block by a jump, a branch or falling through. Those of a table are not among them. */
static inline uint32_t plan_edge_count(const struct plan_block *block)
{
    return (block->exit == EXIT_GOTO) + 2U * (block->exit == EXIT_BRANCH);
}

/* Edge zero is `next`, and edge one is `taken`. */
static inline struct plan_edge *plan_edge_at(const struct plan_block *block, uint32_t index)
{
    return (struct plan_edge *)(index ? &block->taken : &block->next);
}
