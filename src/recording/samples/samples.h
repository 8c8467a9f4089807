/* A `samples` recording. Each of its .samples files holds one *sample set*: for each thread, a tree of the stacks that
 * were seen, with how often. A path from a root down to a node is a stack, the outermost caller first. Files, places,
 * threads and nodes refer to each other by their indexes. docs/formats.md has the encoding. */
#pragma once

#include "base/map.h"
#include "binary/elf/notes.h"

struct sampled_file {
    char *path;
    struct build_id id;
};

/* An instruction in a stack. For a caller, the address is that of the last byte of its call. Addresses are as in the
 * file; for a file that Graft wrote, they are as in the original. */
struct sampled_place {
    uint64_t address;
    uint64_t function; /* the address of the function that holds it */
    uint32_t file;     /* an index into `files`, or PLACE_IN_NO_FILE, or PLACE_OF_CUT */
    char *name;        /* the function's; NULL without a symbol */
};

#define PLACE_IN_NO_FILE UINT32_MAX
#define PLACE_OF_CUT (UINT32_MAX - 1) /* stands for the outer stack frames that unwinding did not reach */

struct sampled_thread {
    uint32_t process;
    uint32_t thread;
    char *name;
};

struct sampled_node {
    uint64_t count;  /* of the samples that ended here */
    uint32_t parent; /* an earlier node; NO_INDEX at a thread's root */
    uint32_t place;  /* an index into `places`; at a root, into `threads` */
};

/* A zeroed set is empty. It owns all its texts. For one thread. */
struct sample_set {
    uint64_t period; /* the nanoseconds that a sample stands for; zero if samples were not taken by time */
    uint64_t lost;
    VECTOR(struct sampled_file) files;
    VECTOR(struct sampled_place) places;
    VECTOR(struct sampled_thread) threads;
    VECTOR(struct sampled_node) nodes;
    /* Indexes plus one, which serve only while the set is built. */
    struct map place_numbers; /* by file and address */
    struct map node_numbers;  /* by parent and place */
    struct map roots;         /* by thread ID */
};

typedef VECTOR(struct sample_set) sample_set_vector;

/* These find or add a file, a thread's root node, and the child of a node at a place. Each returns the index. To add a
 * sample, walk from the root through the stack's children, and increment the last node's `count`. */
uint32_t sample_set_file(struct sample_set *set, const char *path, const struct build_id *id);
uint32_t sample_set_root(struct sample_set *set, uint32_t process, uint32_t thread, const char *name);
uint32_t sample_set_child(struct sample_set *set, uint32_t parent, uint32_t file, uint64_t address);

/* The samples that ended in each of `files`, and then those in no file. The caller frees the array. */
uint64_t *sample_set_count_by_file(const struct sample_set *set);

void sample_set_deinit(struct sample_set *set);

/* Writes the set as a new file of the recording in `folder`. That file is private if any sampled file is. */
struct error *sample_set_write(const struct sample_set *set, const char *folder);

/* Parses one .samples file. The set needs sample_set_deinit even after a failure. */
struct error *sample_set_parse(struct span bytes, struct sample_set *set);

/* Appends a set for each file of the recording. `sets` needs sample_sets_deinit even after a failure. */
struct error *sample_sets_read(const char *folder, sample_set_vector *sets);
void sample_sets_deinit(sample_set_vector *sets);
