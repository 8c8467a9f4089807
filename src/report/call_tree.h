/* A call tree says who called whom, and where the time went. Both `samples` and `calls` recordings are turned into one,
 * so they share their tables, exports and flame graph.
 *
 * Each thread has a root, and each other node stands for one stack: a function, reached through its parent's stack. A
 * node's *weight* is a number of samples, or nanoseconds for `calls`. Modules, functions, threads and nodes refer to
 * each other by their indexes.
 *
 * First add to the tree, then call call_tree_finish or call_tree_group, and only then read totals or walk it. A tree
 * owns its texts, and is for one thread. */
#pragma once

#include "base/map.h"
#include "recording/calls/calls_format.h"
#include "recording/samples/samples.h"
#include "report/latencies.h"
#include "report/left_out.h"
#include "report/namer.h"

#include <jansson.h>
#include <regex.h>

struct tree_module {
    char *path;
    struct build_id id;
};

struct tree_function {
    uint64_t address;
    uint32_t module;     /* NO_INDEX for what only stands for code, such as the lost end of a stack */
    char *name;          /* demangled */
    bool is_partial;     /* as in struct counted_function */
    bool has_unseen_end; /* some call of it had a STEP_UNSEEN_END, so its times are estimates */

    /* Only samples set these. */
    bool is_inlined;         /* it stands for the inlined calls of a function, and has no address */
    bool is_cut;             /* it stands for the lost end of a stack */
    enum sample_state state; /* other than SAMPLE_RUNNING for the two leaves that stand for time off the CPU */
    char *file;              /* in a tree that keeps lines, it stands for this one line of the function; or NULL */
    uint32_t line;
};

struct tree_thread {
    char *host;
    char *name;
    uint32_t process;
    uint32_t thread;
    uint32_t rank;
    bool is_idle;      /* it only waited, while another thread worked */
    uint64_t cpu_time; /* how long it ran on a CPU, in the course of `cpu_span` nanoseconds */
    uint64_t cpu_span; /* zero if the recording does not say */
};

/* The parts of a total that were not spent on a CPU. Only samples with --wall have any. */
struct off_cpu {
    uint64_t waiting;
    uint64_t runnable;
};

struct tree_node {
    uint64_t self;      /* the weight of the function itself, under this stack */
    uint64_t total;     /* `self`, plus the totals of the children */
    uint64_t calls;     /* zero for samples */
    uint64_t idle_self; /* the parts of `self` and `total` that are from idle threads */
    uint64_t idle_total;
    uint64_t correction;        /* to add to the function's total, modulo 2^64, where a summary has folded calls */
    struct latencies latencies; /* of the calls; empty for samples */
    struct off_cpu off_cpu;     /* of `total` */
    uint32_t parent;            /* an earlier node; NO_INDEX at a root */
    uint32_t function;          /* an index into `functions`; at a root, into `threads` */
    uint32_t first_child;       /* the heaviest, or NO_INDEX */
    uint32_t next_sibling;      /* the next lighter one, or NO_INDEX */
};

/* What a filter did to the calls or samples in its threads and its window. It reads no others. */
struct filter_counts {
    uint64_t seen;
    uint64_t kept;
    bool is_from_steps; /* then they are never samples, but the stack frames that runs of samples have */
};

/* In nanoseconds since the recording's start; both ends belong to it. A zeroed span is empty. */
struct time_span {
    uint64_t first;
    uint64_t last;
};

static inline void time_span_widen(struct time_span *span, uint64_t first, uint64_t last)
{
    span->first = span->last && span->first < first ? span->first : first;
    span->last = span->last > last ? span->last : last;
}

/* To start, set `kind` in a zeroed tree. */
struct call_tree {
    enum recording_kind kind; /* RECORDING_SAMPLES or RECORDING_CALLS */
    uint64_t period;          /* nanoseconds that a sample stands for; zero if that is not known */
    uint64_t lost;
    uint64_t cut;          /* samples whose stack stops short of the outermost stack frame */
    uint64_t total;        /* the weight of all threads */
    struct time_span span; /* of the steps that were added */
    bool lacks_times;      /* some samples have none */
    struct filter_counts filtered;
    struct left_out left_out;
    bool is_wall;     /* some samples were taken with --wall */
    bool keeps_lines; /* set before samples are added, it makes each source line a function of its own */
    VECTOR(struct tree_module) modules;
    VECTOR(struct tree_function) functions;
    VECTOR(struct tree_thread) threads;
    VECTOR(struct tree_node) nodes;
    struct map function_numbers; /* by module and address: an index into `functions`, plus one */
    struct map node_numbers;     /* by parent and function: an index into `nodes` */
    struct namer namer;
};

/* These return the index of a module, a function, a root or a child. A root is always new; the others are added only if
 * they are not there yet. Files with the same build ID are one module. Texts are copied. */
uint32_t call_tree_module(struct call_tree *tree, const char *path, const struct build_id *id);
uint32_t call_tree_function(struct call_tree *tree, uint32_t module, uint64_t address, const char *symbol);

/* As call_tree_function, but the function keeps the name under which it was imported. Two names for one address, such
 * as strtol and strtoll, stay apart. */
uint32_t call_tree_import(struct call_tree *tree, uint32_t module, uint64_t address, const char *symbol);
uint32_t call_tree_root(struct call_tree *tree, struct tree_thread thread);
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t function);

/* Computes each node's `total`, and links its children in the order of their weights, that of idle threads last. */
void call_tree_finish(struct call_tree *tree);
void call_tree_deinit(struct call_tree *tree);

/* Which threads are shown together. */
enum grouping {
    GROUP_ALL,
    GROUP_BY_THREAD,
    GROUP_BY_PROCESS,
    GROUP_BY_RANK,
};

/* A key that is equal for the threads of one group, and by which groups are sorted. */
uint64_t thread_group_key(const struct tree_thread *thread, enum grouping grouping);

/* Merges the threads of each group under one root, which refers to the thread that best names the group. Afterwards the
 * tree is finished, all nodes have new indexes, and the roots come first. Merging cannot be undone, so a later grouping
 * can only be coarser. */
void call_tree_group(struct call_tree *tree, enum grouping grouping);

/* Walks the nodes below `root` in preorder: start with `node` as `root`, and pass each result back in until it is
 * NO_INDEX. `*depth` goes up by one for each level down, and down for each level up. */
uint32_t call_tree_next(const struct call_tree *tree, uint32_t root, uint32_t node, uint32_t *depth);

/* The weight below which nodes under `root` are left out, so that about `limit` remain. */
uint64_t call_tree_lightest_shown(const struct call_tree *tree, uint32_t root, size_t limit);

/* The node of the function that this one's code was inlined into. It is the node itself if that is not inlined, or if a
 * filter has cut its callers off. */
const struct tree_node *call_tree_holder(const struct call_tree *tree, const struct tree_node *node);

/* The path of the function's module; "" if it is in none. */
const char *call_tree_module_path(const struct call_tree *tree, uint32_t function);

/* Names the group that a thread stands for, such as "rank 1" or "thread 71 of process 70 (python3)". The caller frees
 * the result. */
char *thread_label(const struct tree_thread *thread, enum grouping grouping);

/* A function's weight, summed over all its stacks. */
struct function_total {
    uint64_t self;
    uint64_t total; /* with its callees; a recursive function counts once */
    uint64_t calls;
    uint32_t function;
    uint64_t idle_self;
    uint64_t idle_total;
    struct latency_figures latency;
    struct off_cpu off_cpu; /* of `total` */
};

typedef VECTOR(struct function_total) function_total_vector;

/* Sums up each function below `root`, or with NO_INDEX below all roots. The highest `self` comes first, apart from that
 * of idle threads. Inlined code counts for the function that holds it. The caller frees the vector. */
function_total_vector call_tree_totals(const struct call_tree *tree, uint32_t root);

/* The same, but inlined functions have rows of their own, and their weight is no other function's `self`. */
function_total_vector call_tree_source_totals(const struct call_tree *tree, uint32_t root);

/* What the user wants to see of a tree. */
struct tree_view {
    size_t limit; /* the most rows for each group */
    enum grouping grouping;
    bool shows_tree;           /* rows are stacks, indented under their callers, instead of functions */
    bool shows_modules;        /* rows are files */
    bool shows_lines;          /* rows are source lines; sample_tables.h gives that report */
    const regex_t *callers_of; /* rows are the callers of matching functions; with `shows_tree`, whole chains of them */
};

/* These give the report as text on standard output, and as a new JSON object. Both change the tree, by grouping it. */
void call_tree_print(struct call_tree *tree, const struct tree_view *view);
json_t *call_tree_json(struct call_tree *tree, const struct tree_view *view);
