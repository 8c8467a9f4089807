/* A `samples` recording: for each thread, a tree of the stacks that were seen, with how often. */
#pragma once

#include "base/map.h"
#include "binary/elf/notes.h"

struct sampled_file {
    char *path;
    struct build_id id;
};

/* An instruction: for a caller, the last byte of its call. Addresses in Graft's output are the original's. */
struct sampled_place {
    uint64_t address;
    uint64_t function;
    uint32_t file; /* or one of the next two */
    char *name;    /* the function's; NULL without a symbol */
};

#define PLACE_IN_NO_FILE UINT32_MAX
#define PLACE_OF_CUT (UINT32_MAX - 1) /* stands for the outer frames of a cut stack */

struct sampled_thread {
    uint32_t process;
    uint32_t thread;
    char *name;
};

struct sampled_node {
    uint64_t count;  /* of the samples that ended here */
    uint32_t parent; /* an earlier node; NO_INDEX at a thread's root */
    uint32_t place;  /* at a root: the thread's number */
};

/* A zeroed set is empty. */
struct sample_set {
    uint64_t period; /* in nanoseconds; zero if the samples were not taken by time */
    uint64_t lost;
    VECTOR(struct sampled_file) files;
    VECTOR(struct sampled_place) places;
    VECTOR(struct sampled_thread) threads;
    VECTOR(struct sampled_node) nodes;
    struct map place_numbers; /* these three serve only while it is built */
    struct map node_numbers;
    struct map roots;
};

typedef VECTOR(struct sample_set) sample_set_vector;

/* Each gives the number of what it finds or adds. */
uint32_t sample_set_file(struct sample_set *set, const char *path, const struct build_id *id);
uint32_t sample_set_root(struct sample_set *set, uint32_t process, uint32_t thread, const char *name);
uint32_t sample_set_child(struct sample_set *set, uint32_t parent, uint32_t file, uint64_t address);

void sample_set_deinit(struct sample_set *set);

/* Adds a file to the recording. */
struct error *sample_set_write(const struct sample_set *set, const char *folder);

/* The set needs sample_set_deinit even after a failure. */
struct error *sample_set_parse(struct span bytes, struct sample_set *set);

struct error *sample_sets_read(const char *folder, sample_set_vector *sets);
void sample_sets_deinit(sample_set_vector *sets);
