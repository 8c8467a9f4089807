/* A raw profile holds what samples, branch stacks or an .fdata file say of one file's code, before any inference. It
 * is incomplete, and knows nothing of blocks. profile_add_branches and profile_add_samples combine it with the
 * functions' graphs to make a profile.
 *
 * One thread fills it at a time. */
#pragma once

#include "base/map.h"
#include "recording/samples/samples.h"
#include "rewrite/profile/profile.h"

/* Counts are capped at this, so that no sum or product of them overflows. */
#define MAX_COUNT (UINT64_C(1) << 50)

/* Every map is keyed by raw_profile_key, that is, by a pair of addresses `from` and `to`. */
struct raw_profile {
    const struct image *image;
    struct map samples;  /* the nanoseconds spent at `from`; `to` is zero */
    uint64_t period;     /* the most nanoseconds that any one sample stood for */
    struct map callees;  /* how often a call at `from` was seen under way, with its callee at `to` */
    struct map branches; /* how often the instruction at `from` went to `to`; .fdata may list falling through too */
    struct map runs;     /* how often code ran straight on from `from` to a taken branch at `to` */
};

/* Starts an empty raw profile. The image must outlive it. */
void raw_profile_init(const struct image *image, struct raw_profile *raw);

/* Packs two addresses into a key. An address outside the file becomes zero. */
uint64_t raw_profile_key(const struct raw_profile *raw, uint64_t from, uint64_t to);

void raw_profile_add_branch(struct raw_profile *raw, uint64_t from, uint64_t to, uint64_t count);

/* Adds `count` samples of `period` nanoseconds each. With a period of zero, perf's default is assumed. */
void raw_profile_add_samples(struct raw_profile *raw, uint64_t address, uint64_t count, uint64_t period);

/* Adds the samples and the calls in the set's call stacks that lie in the image. Returns whether the set has that
 * build among its files. */
bool raw_profile_add_stacks(struct raw_profile *raw, const struct sample_set *set);

void raw_profile_deinit(struct raw_profile *raw);

/* One entry of a raw profile's map, with its key unpacked. An address outside the file is zero. */
struct pair_count {
    uint64_t from;
    uint64_t to;
    uint64_t count;
};

typedef VECTOR(struct pair_count) pair_count_vector;

/* The entries of one of the raw profile's maps, sorted by `from` and then by `to`. The caller frees the vector. */
pair_count_vector raw_profile_list(const struct raw_profile *raw, const struct map *map);

/* A slice of such a list. `end` is one past the last. */
struct pair_count_range {
    const struct pair_count *first;
    const struct pair_count *end;
};

/* The entries whose `from` lies in the `size` bytes at `address`. */
struct pair_count_range pair_counts_from(const pair_count_vector *pairs, uint64_t address, uint64_t size);

/* Infers the counts of blocks and edges from `branches` and `runs`, and adds them to the profile. */
void profile_add_branches(struct profile *profile, const struct raw_profile *raw, const struct program *program);

/* Infers the counts of blocks and edges from `samples` and `callees`, and adds them to the profile. */
void profile_add_samples(struct profile *profile, const struct raw_profile *raw, const struct program *program);

/* Estimates the share of the time, from 0 to 1, that went to functions with no sample. A large one means too few
 * samples. */
double raw_profile_unseen_share(const struct raw_profile *raw, const struct program *program);
