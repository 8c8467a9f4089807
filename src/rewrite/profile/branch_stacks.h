/* Adds the branch stacks of perf's samples (`perf record -b`) to a raw profile.
 *
 * A branch stack lists the last few branches that the processor took, each as a pair of addresses. Between the target
 * of one branch and the source of the next, the code ran straight on. Such a stretch is a "run", and it tells which
 * conditional branches fell through.
 *
 * The samples may be of the file itself or of Graft's rewrite of it. A reader is for one thread and one perf.data. */
#pragma once

#include "binary/elf/origin.h"
#include "recording/perf/perf_event.h"
#include "rewrite/profile/raw_profile.h"

/* An address of a sampled process, translated to an address in a file. It is zeroed if that file is neither the raw
 * profile's nor a rewrite of it. */
struct branch_place {
    /* The file's new-to-old address map, which is empty unless Graft wrote the file. The pointer also tells files
     * apart, so it must be the same for all places in one file while a sample is being added. */
    const origin_range_vector *origins;
    uint64_t address;
};

/* Translates an address of the process with this ID. */
typedef struct branch_place branch_locator(void *context, uint32_t process, uint64_t address);

struct branch_stack_reader {
    struct raw_profile *raw;
    branch_locator *locate;
    void *context;            /* for `locate` */
    struct map lone_branches; /* counts of the branches that end no known run, by raw_profile_key */
    uint64_t lone_count;      /* how many of those started in the file */
    uint64_t run_count;       /* how many runs were seen in the original file */
    bool has_rewritten_runs;  /* some run lay in a rewritten file */
};

/* `raw` and `context` must outlive the reader. */
void branch_stack_reader_init(struct raw_profile *raw, branch_locator *locate, void *context,
                              struct branch_stack_reader *reader);

/* Does nothing if the sample has no branch stack, or one that was filtered to some kinds of branch. */
void branch_stack_reader_add(struct branch_stack_reader *reader, const struct perf_event_attr *attributes,
                             const struct perf_sample *sample);

/* Completes the raw profile and frees the reader. Returns whether the raw profile now holds what branch stacks give,
 * in which case the caller should not add the same samples' call stacks too. */
bool branch_stack_reader_finish(struct branch_stack_reader *reader);
