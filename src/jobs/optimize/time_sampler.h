/* Finds out in which files a training command spends its CPU time, over all its processes.
 *
 * It samples only the instruction pointer, and opens no file meanwhile. So it costs the command little, and its memory
 * grows with the code that ran, not with the length of the run. */
#pragma once

#include "jobs/optimize/train.h"
#include "process/sample/sampler.h"
#include "rewrite/profile/raw_profile.h"

#include <pthread.h>

/* What stands in the place of a path for time that belongs to no file. */
#define KERNEL_PATH "[kernel]"
#define JIT_PATH "[JIT code]"

struct timed_file {
    char *path; /* of the original, also for time in a stand-in */
    uint64_t samples;
    uint64_t stand_in_samples; /* those of them that were taken in a stand-in that came during the run */
    struct map offsets;        /* the other samples, by their offset in the file */
    double share;              /* of the CPU time; set when the run has ended */
    bool has_stand_in;
};

/* It must stay at one address. A zeroed one has no samples, and needs no time_sampler_deinit. */
struct time_sampler {
    VECTOR(struct timed_file) files; /* once the run has ended, the largest share comes first */
    uint64_t samples;
    struct map processes; /* its keys are the processes that had a sample */
    uint64_t period;      /* the nanoseconds of one sample */

    pthread_mutex_t lock; /* guards `files` and `samples` during the run */
    struct sampler sampler;
    struct map known_mappings; /* see file_of_mapping */
    char *own_folder;          /* where the stand-ins lie */
    bool is_sampling;
};

/* Runs the trainer's workload as trainer_run does, and samples it. Where perf events are forbidden, ptrace is used if
 * `may_trace` is set; if it is not, or if ptrace is forbidden too, the workload runs without being sampled. */
struct error *time_sampler_run(struct time_sampler *times, struct trainer *trainer, bool may_trace);
void time_sampler_deinit(struct time_sampler *times);

/* Takes the shares from samples that were recorded earlier, in the place of a run. The time of `image`'s build is
 * listed under `path`, wherever the sampled file lay. */
void time_sampler_take_recorded(struct time_sampler *times, const sample_set_vector *sets, const struct image *image,
                                const char *path);

/* Whether there are enough samples for the shares to mean something. */
bool time_sampler_has_enough(const struct time_sampler *times);

/* Another thread may call these two during the run. The first gives the nanoseconds that a file has had so far, and
 * their share. The second says that processes which load the file from now on get a stand-in. */
uint64_t time_sampler_peek(struct time_sampler *times, const char *path, double *share);
void time_sampler_expect_stand_in(struct time_sampler *times, const char *path);

/* The file with this real path, or NULL if it has no samples. */
const struct timed_file *time_sampler_find(const struct time_sampler *times, const char *path);

/* Infers a profile from the file's samples, and adds it to `profile`. The file may be an installed rewrite of the
 * program. */
struct error *time_sampler_add_profile(const struct time_sampler *times, const struct timed_file *file,
                                       const struct program *program, struct profile *profile);

/* A rough share of the CPU time, from a count of instructions, for where there are no samples. */
double estimate_share(uint64_t instructions, double cpu_seconds);
