/* The job of `graft optimize --tune`: measures which choices (choices.h) and which files pay on the training command.
 *
 * While a file is loaded, the tuner writes its variants: one without choices, and one for each choice that changes it.
 * A first race (race.h) measures each choice alone. A second one follows only if there are several winners to combine,
 * or several files of which some may be dropped. A choice holds for all files or for none, so that a bundle needs only
 * one list of options.
 *
 * The steps are tuner_init, tuner_add for each file, tuner_choose, and tuner_write for each file that stays. */
#pragma once

#include "jobs/compare/compare.h"
#include "jobs/optimize/optimize.h"
#include "jobs/optimize/replayed_input.h"
#include "jobs/tune/choices.h"

struct tune_options {
    const struct metric *metric; /* what to go by in the place of CPU time; or NULL */
    uint64_t most_pairs;         /* in a race; zero for the default */
    bool ignores_output;
};

/* How one way to run the command compares with another. */
struct measurement {
    size_t pairs;            /* zero if it was not measured */
    struct estimate speedup; /* in the metric if there is one, else in CPU time */
    double memory;           /* its peak memory, divided by that with the original files */
};

struct finding {
    char *reason; /* why the choice was made or not */
    struct measurement measurement;
    bool is_kept;
};

/* What tuning has found. A zeroed one is empty. */
struct tuning {
    struct finding findings[CHOICES];
    struct measurement total; /* of the final choice, against the original files */
    char *obstacle;           /* why the command could not be measured, with advice; or NULL */
    bool has_begun;
    bool has_compared_output;
};

struct tuned_input {
    const char *path;    /* of the original */
    const char *profile; /* a saved profile of it, which must stay until tuning ends */
    struct optimize_summary summary;
    double share;
    bool may_be_dropped;
};

struct tuned_file {
    char *path;
    char *profile;
    struct sha256 hash; /* of the original that the variants were made from */
    double share;
    choice_set affected_by; /* the choices that change its bytes */
    struct variant {
        char *path; /* NULL unless it was written */
        struct optimize_summary summary;
    } variants[CHOICE_SETS]; /* by the subset of `affected_by` that each has */
    struct measurement gain; /* what it adds to the other files */
    bool may_be_dropped;
    bool is_dropped;
};

/* A zeroed one has no files and no choices, and tuner_deinit accepts it. */
struct tuner {
    const struct optimize_options *options;
    struct tuning *tuning;
    char *scratch;
    VECTOR(struct tuned_file) files;
    choice_set chosen;
};

/* The tuner borrows the options, fills in `tuning`, and needs tuner_deinit even after a failure. */
struct error *tuner_init(const struct optimize_options *options, struct tuning *tuning, struct tuner *tuner);
void tuner_deinit(struct tuner *tuner);
void tuning_deinit(struct tuning *tuning);

/* Adds a file for which optimizer_plan has run; the one with the largest share must come first. Afterwards the
 * optimizer is good only for optimizer_deinit. */
struct error *tuner_add(struct tuner *tuner, struct optimizer *optimizer, const struct tuned_input *input);

/* Runs the races. `input` and `training` are those of the training run. No file may be loaded meanwhile, since Graft's
 * own memory would count towards each run's peak. A command that cannot be measured gets no choices, and is no failure.
 * It is one if the command behaves differently even without them. */
struct error *tuner_choose(struct tuner *tuner, struct replayed_input *input, const struct outcome *training);

/* Writes the chosen variant of a file, and opens its original, which needs image_close even after a failure. */
struct error *tuner_write(const struct tuner *tuner, const struct tuned_file *file, const char *output,
                          struct image *original, struct optimize_summary *summary);

/* For the files of this folder. */

/* Gives a choice its reason, unless it has one already. */
PRINTF_LIKE(3) void tuner_explain(struct tuner *tuner, enum choice choice, const char *format, ...);

/* Writes each file's variant for a set of choices, if that does not exist yet. */
struct error *tuner_combine(struct tuner *tuner, choice_set choices);

static inline const struct variant *variant_for(const struct tuned_file *file, choice_set choices)
{
    return &file->variants[choices & file->affected_by];
}
