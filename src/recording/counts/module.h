/* The description of one instrumented file: its functions as flow graphs, and which edges have counters.
 * With it, a recording is read without the file.
 *
 * What flows into a block flows out, so an edge without a counter follows from the others. A call leaves the graph
 * and its return comes back in, which keeps that true across exit(), exceptions, longjmp and fork. */
#pragma once

#include "base/map.h"
#include "binary/elf/notes.h"
#include "recording/folder.h"

enum flow_kind {
    FLOW_FALL,    /* on to the next instruction */
    FLOW_TAKEN,   /* a jump, a taken branch, or an entry of a table */
    FLOW_CALL,    /* out, by a direct call */
    FLOW_EXIT,    /* out in any other way */
    FLOW_RESUME,  /* in, behind a call */
    FLOW_ENTRY,   /* in, from another function or the unwinder */
    FLOW_LANDING, /* in, by a jump that was not understood */
    FLOW_KINDS,
};

struct counted_block {
    uint64_t address;
    uint64_t count;
    uint32_t size;
    uint32_t instructions;
};

struct counted_edge {
    uint64_t target; /* zero if it is not known */
    uint64_t count;
    uint32_t from; /* blocks; NO_INDEX is the outside */
    uint32_t to;
    uint8_t kind;
    bool has_counter;
};

/* An indirect branch, which ends its block. */
struct counted_site {
    uint32_t block;
    bool is_call;
};

struct counted_target {
    uint64_t target; /* zero outside the module */
    uint64_t count;
    struct counted_site site;
};

struct counted_function {
    uint64_t address;
    const char *name; /* "" without a symbol */
    bool is_partial;  /* its entry has no patch, so calls from code that did not move are missed */
    VECTOR(struct counted_block) blocks;
    VECTOR(struct counted_edge) edges;
    VECTOR(struct counted_site) sites;
    VECTOR(struct counted_target) targets;
    uint64_t calls;
    uint64_t instructions;
};

typedef VECTOR(struct counted_function) counted_function_vector;

struct module_header {
    struct file_header file;
    uint64_t key; /* a hash of all that follows it */
    uint64_t base;
    uint64_t counter_count;
    uint64_t function_count;
    struct build_id build_id;
    uint8_t is_exact;
    uint8_t unused[6];
};

struct module {
    struct module_header header;
    struct span description;
    const char *path; /* where the file was when it was instrumented */
    uint64_t *counters;
    struct map targets; /* counts, by the keys of struct target_entry */
};

/* A description is a header and a path, then each function's head and graph. */
void module_begin(byte_buffer *description, const struct module_header *header, const char *path);
void module_put_head(byte_buffer *description, const struct counted_function *function);
void module_put_graph(byte_buffer *description, const struct counted_function *function);

/* Returns the key. */
uint64_t module_end(byte_buffer *description);

/* Starts with all counts at zero. The description must outlive the module. */
struct error *module_init(struct span description, struct module *module);
void module_deinit(struct module *module);

/* Gives the functions that ran, or all of them, with every count filled in. Names are borrowed from the module. */
struct error *module_read_functions(const struct module *module, bool all, counted_function_vector *functions);

/* The same for the functions that ran, and for the partial ones, which may have run although nothing was counted. */
struct error *module_read_run_or_partial(const struct module *module, counted_function_vector *functions);

void counted_function_deinit(struct counted_function *function);
void counted_functions_deinit(counted_function_vector *functions);
