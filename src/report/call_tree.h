/* Who called whom, and where the time went: what `samples` and `calls` recordings have in common. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "recording/calls/calls_format.h"
#include "recording/samples/samples.h"
#include "report/namer.h"

#include <jansson.h>

struct tree_module {
    char *path;
    struct build_id id;
};

struct tree_function {
    uint64_t address;
    uint32_t module; /* NO_INDEX for what only stands for code, such as the lost end of a stack */
    char *name;      /* readable */
    bool is_partial;
};

struct tree_thread {
    char *host;
    char *name;
    uint32_t process;
    uint32_t thread;
    uint32_t rank;
};

/* Weights are samples, or nanoseconds of calls. */
struct tree_node {
    uint64_t self;
    uint64_t total;
    uint64_t calls;
    uint32_t parent;      /* an earlier node; NO_INDEX at a root */
    uint32_t function;    /* at a root: the thread's number */
    uint32_t first_child; /* the heaviest */
    uint32_t next_sibling;
};

/* Zero it and set the kind. */
struct call_tree {
    enum recording_kind kind;
    uint64_t period; /* nanoseconds that a sample stands for; zero if that is not known */
    uint64_t lost;
    uint64_t cut; /* samples whose stack was cut */
    uint64_t total;
    VECTOR(struct tree_module) modules;
    VECTOR(struct tree_function) functions;
    VECTOR(struct tree_thread) threads;
    VECTOR(struct tree_node) nodes;
    struct map function_numbers;
    struct map node_numbers;
    struct namer namer;
};

/* Each gives the number of what it finds or adds. Texts are copied. */
uint32_t call_tree_module(struct call_tree *tree, const char *path, const struct build_id *id);
uint32_t call_tree_function(struct call_tree *tree, uint32_t module, uint64_t address, const char *symbol);
uint32_t call_tree_root(struct call_tree *tree, struct tree_thread thread);
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t function);

void call_tree_add_samples(struct call_tree *tree, const struct sample_set *samples);

/* Adds up the totals and links the children. */
void call_tree_finish(struct call_tree *tree);
void call_tree_deinit(struct call_tree *tree);

enum grouping {
    GROUP_ALL,
    GROUP_BY_THREAD,
    GROUP_BY_PROCESS,
    GROUP_BY_RANK,
};

/* Joins the threads of each group under one root, which keeps the thread that names it best. Roots then come
 * first, and the tree is finished. */
void call_tree_group(struct call_tree *tree, enum grouping grouping);

/* The next node below `root`, callers first; NO_INDEX at the end. Keeps `depth` up to date. */
uint32_t call_tree_next(const struct call_tree *tree, uint32_t root, uint32_t node, uint32_t *depth);

/* The weight below which nodes under `root` are left out, so that about `limit` remain. */
uint64_t call_tree_lightest_shown(const struct call_tree *tree, uint32_t root, size_t limit);

/* "" for a function that is in none. */
const char *call_tree_module_path(const struct call_tree *tree, uint32_t function);

/* Such as "rank 1" or "thread 71 of process 70 (python3)". The caller frees it. */
char *thread_label(const struct tree_thread *thread, enum grouping grouping);

struct function_total {
    uint64_t self;
    uint64_t total; /* recursion counts once */
    uint64_t calls;
    uint32_t function;
};

typedef VECTOR(struct function_total) function_total_vector;

/* Below one root, or all with NO_INDEX; by self weight, the heaviest first. */
function_total_vector call_tree_totals(const struct call_tree *tree, uint32_t root);

struct tree_view {
    size_t limit;
    enum grouping grouping;
    bool shows_tree;
};

/* Both group the tree. */
void call_tree_print(struct call_tree *tree, const struct tree_view *view);
json_t *call_tree_json(struct call_tree *tree, const struct tree_view *view);

/* The frames of a flame graph, with one for each group at the top. Groups the tree. */
json_t *flame_graph_json(struct call_tree *tree, enum grouping grouping);

void export_folded(struct call_tree *tree, byte_buffer *output);
void export_pprof(struct call_tree *tree, byte_buffer *output);
