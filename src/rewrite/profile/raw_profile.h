/* What samples, branch stacks or an .fdata file tell of one file's code. With the code itself, that makes a profile. */
#pragma once

#include "base/map.h"
#include "recording/samples/samples.h"
#include "rewrite/profile/profile.h"

/* So that no sum or product of counts overflows. */
#define MAX_COUNT (UINT64_C(1) << 50)

/* Set the first, and zero the rest. All maps but `samples` give counts by raw_profile_key. */
struct raw_profile {
    const struct image *image;
    struct map samples;  /* nanoseconds, by address */
    uint64_t period;     /* of the longest sample */
    struct map callees;  /* from within a call that was under way at a sample, to within its callee */
    struct map branches; /* from an instruction to where it went; an .fdata may list falling through as well */
    struct map runs;     /* from an instruction straight on to the start of a later one, which branched */
};

/* Starts an empty raw profile. The image must outlive it. */
void raw_profile_init(const struct image *image, struct raw_profile *raw);

/* An address outside the file becomes zero. */
uint64_t raw_profile_key(const struct raw_profile *raw, uint64_t from, uint64_t to);

void raw_profile_add_branch(struct raw_profile *raw, uint64_t from, uint64_t to, uint64_t count);
/* With a period of zero, a usual one is assumed. */
void raw_profile_add_samples(struct raw_profile *raw, uint64_t address, uint64_t count, uint64_t period);

/* Takes what concerns the image. Returns whether the set knows that build. */
bool raw_profile_add_stacks(struct raw_profile *raw, const struct sample_set *set);

void raw_profile_deinit(struct raw_profile *raw);

struct pair_count {
    uint64_t from;
    uint64_t to;
    uint64_t count;
};

typedef VECTOR(struct pair_count) pair_count_vector;

/* One of the maps, sorted. A sample has no `to`. */
pair_count_vector raw_profile_list(const struct raw_profile *raw, const struct map *map);

struct pair_count_range {
    const struct pair_count *first;
    const struct pair_count *end;
};

struct pair_count_range pair_counts_from(const pair_count_vector *pairs, uint64_t address, uint64_t size);

void profile_add_branches(struct profile *profile, const struct raw_profile *raw, const struct program *program);
void profile_add_samples(struct profile *profile, const struct raw_profile *raw, const struct program *program);

/* About how much of the time went to functions that have no sample. */
double raw_profile_unseen_share(const struct raw_profile *raw, const struct program *program);
