/* A `samples` recording. Each of its .samples files holds one *sample set*: for each thread, a tree of the stacks that
 * were seen, with how often. A path from a root down to a node is a stack, the outermost caller first. Files, places,
 * threads and nodes refer to each other by their indexes. docs/formats.md has the encoding.
 *
 * A thread's *moments* say when its samples were taken. Sets of version 1, and some from perf.data, have none. */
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

/* What a thread did at a sample. Only --wall takes samples that are not SAMPLE_RUNNING. */
enum sample_state {
    SAMPLE_RUNNING,
    SAMPLE_WAITING,  /* it was blocked */
    SAMPLE_RUNNABLE, /* it was preempted, or had been woken and had no CPU yet */
    SAMPLE_STATES,
};

/* Samples in a row with one stack and state. They stand for `count` periods from `time` on. */
struct sampled_moment {
    uint64_t time; /* in nanoseconds since the set's start */
    uint32_t node;
    uint32_t count;
    enum sample_state state;
};

struct sampled_thread {
    uint32_t process;
    uint32_t thread;
    char *name;
    uint32_t rank;                         /* in its MPI job; UINT32_MAX if it is in none */
    VECTOR(struct sampled_moment) moments; /* in the order of time, once the set is finished */
};

struct sampled_node {
    uint64_t counts[SAMPLE_STATES]; /* of the samples that ended here */
    uint32_t parent;                /* an earlier node; NO_INDEX at a thread's root */
    uint32_t place;                 /* an index into `places`; at a root, into `threads` */
    uint32_t thread;                /* an index into `threads` */
};

/* A zeroed set is empty. It owns all its texts. For one thread. */
struct sample_set {
    uint64_t period; /* the nanoseconds that a sample stands for; zero if samples were not taken by time */
    uint64_t lost;
    uint64_t start; /* when sampling began, in nanoseconds since 1970; for perf.data, by perf's clock */
    bool has_times; /* each sample is in a moment */
    bool is_wall;   /* threads were sampled off the CPU too */
    char *host;     /* NULL if it is not known */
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
 * sample, walk from the root through the stack's children, and pass the last node to sample_set_add. */
uint32_t sample_set_file(struct sample_set *set, const char *path, const struct build_id *id);
uint32_t sample_set_root(struct sample_set *set, uint32_t process, uint32_t thread, const char *name, uint32_t rank);
uint32_t sample_set_child(struct sample_set *set, uint32_t parent, uint32_t file, uint64_t address);

/* Counts the moment's samples, and keeps the moment if the set has times. Moments may come in any order, until
 * sample_set_finish sorts them. */
void sample_set_add(struct sample_set *set, struct sampled_moment moment);
void sample_set_finish(struct sample_set *set);

/* How many of the moment's samples begin before `time`. */
uint32_t samples_before(const struct sampled_moment *moment, uint64_t period, uint64_t time);

/* Keeps the samples whose periods begin from `from` up to `until`, in nanoseconds since the set's start. The set must
 * have times. */
void sample_set_clip(struct sample_set *set, uint64_t from, uint64_t until);

/* The running samples that ended in each of `files`, and then those in no file. The caller frees the array. */
uint64_t *sample_set_count_by_file(const struct sample_set *set);

void sample_set_deinit(struct sample_set *set);

/* Writes the set as a new file of the recording in `folder`. That file is private if any sampled file is. */
struct error *sample_set_write(const struct sample_set *set, const char *folder);

/* Parses one .samples file. The set needs sample_set_deinit even after a failure. */
struct error *sample_set_parse(struct span bytes, struct sample_set *set);

/* Appends a set for each file of the recording. `sets` needs sample_sets_deinit even after a failure. */
struct error *sample_sets_read(const char *folder, sample_set_vector *sets);

/* Gives all sets that have times the start of the earliest, so that their times can be compared. */
void sample_sets_align(sample_set_vector *sets);
void sample_sets_deinit(sample_set_vector *sets);
