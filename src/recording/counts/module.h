/* The description of one instrumented file, a *module*: its functions as control-flow graphs, and which edges have
 * counters. It is stored as KEY.module, so that a recording can be read without the file. docs/formats.md has the
 * encoding. A `calls` recording uses the same description, with empty graphs.
 *
 * What flows into a block flows out, so only the edges outside a spanning tree need counters, and the others follow
 * from them. A call is an edge out of the graph, and its return is an edge back in. That keeps the rule true when a
 * call returns never or twice: across exit(), exceptions, longjmp and fork. */
#pragma once

#include "base/map.h"
#include "binary/elf/notes.h"
#include "recording/folder.h"

/* The kinds of edge. The description stores these values. */
enum flow_kind {
    FLOW_FALL,    /* on to the next instruction */
    FLOW_TAKEN,   /* a jump, a taken branch, or an entry of a jump table */
    FLOW_CALL,    /* out of the graph, by a direct call */
    FLOW_EXIT,    /* out of the graph by any other means, such as a return */
    FLOW_RESUME,  /* into the graph, when a call returns */
    FLOW_ENTRY,   /* into the graph, from another function or the unwinder */
    FLOW_LANDING, /* into the graph, by an indirect jump that was not understood */
    FLOW_KINDS,
};

struct counted_block {
    uint64_t address;
    uint64_t count;
    uint32_t size;
    uint32_t instructions;
};

struct counted_edge {
    uint64_t target; /* the address to which it leads; zero if that is not known */
    uint64_t count;
    uint32_t from; /* a block's index, or NO_INDEX for the outside of the graph */
    uint32_t to;   /* a block's index, or NO_INDEX */
    uint8_t kind;  /* enum flow_kind */
    bool has_counter;
};

/* A site is an indirect call or jump whose targets are counted. It ends its block. */
struct counted_site {
    uint32_t block;
    bool is_call;
};

/* How often a site went to one target. */
struct counted_target {
    uint64_t target; /* zero for all targets outside the module */
    uint64_t count;
    struct counted_site site;
};

/* A function's graph and counts. All addresses are those of the original file. */
struct counted_function {
    uint64_t address;
    const char *name; /* "" without a symbol */
    bool is_partial;  /* its entry has no patch, so calls from code that did not move are missed */
    VECTOR(struct counted_block) blocks;
    VECTOR(struct counted_edge) edges;
    VECTOR(struct counted_site) sites;
    VECTOR(struct counted_target) targets;
    uint64_t calls;        /* how often it was entered at `address` */
    uint64_t instructions; /* how many were executed in it */
};

typedef VECTOR(struct counted_function) counted_function_vector;

/* The start of a description. The file's path and the functions follow. */
struct module_header {
    struct file_header file;
    uint64_t key;  /* a hash of all that follows this field */
    uint64_t base; /* the file's lowest address */
    uint64_t counter_count;
    uint64_t function_count;
    struct build_id build_id;
    uint8_t is_exact; /* made with --exact, so the counters are atomic */
    uint8_t unused[2];
    uint32_t imports_offset; /* where the list of imports starts (calls/imports.h); zero if there is none */
};

/* A description that has been read, and the counts that have been added to it. */
struct module {
    struct module_header header;
    struct span description;
    const char *path;   /* where the file was when it was instrumented */
    uint64_t *counters; /* header.counter_count of them */
    struct map targets; /* the counts of indirect branches, by the keys of struct target_entry */
};

/* To write a description, call module_begin, then module_put_head and module_put_graph for each function, and last
 * module_end. The head is a function's address, name and `is_partial`; the graph is its blocks, edges and sites. */
void module_begin(byte_buffer *description, const struct module_header *header, const char *path);
void module_put_head(byte_buffer *description, const struct counted_function *function);
void module_put_graph(byte_buffer *description, const struct counted_function *function);

/* Computes the description's key, stores it in the header, and returns it. */
uint64_t module_end(byte_buffer *description);

/* Checks a description, and makes a module of it whose counts are all zero. The description must outlive the module. */
struct error *module_init(struct span description, struct module *module);
void module_deinit(struct module *module);

/* Appends the functions that ran, or with `all` every function, with all their counts filled in. Their names point into
 * the description. `functions` needs counted_functions_deinit even after a failure. */
struct error *module_read_functions(const struct module *module, bool all, counted_function_vector *functions);

/* As module_read_functions, but appends the functions that ran and also every partial function, since one of those may
 * have run although nothing was counted. */
struct error *module_read_run_or_partial(const struct module *module, counted_function_vector *functions);

void counted_function_deinit(struct counted_function *function);
void counted_functions_deinit(counted_function_vector *functions);
