/* The steps that optimize one file: open it, load its code, plan the new code, and write the result.
 *
 * The caller runs the steps in that order, and fills the profile between loading and planning. It may stop after any
 * of them: the HTML report, for one, looks at the plan and writes nothing. */
#pragma once

#include "base/sha256.h"
#include "jobs/select/selection.h"
#include "rewrite/layout/forecast.h"
#include "rewrite/layout/options.h"

/* What the user may choose about the output. Bundles and the output's note keep it as words (kept_options.h). */
struct optimizer_settings {
    struct selection *selection;
    struct layout_options layout;
    uint64_t max_functions; /* only this many of the hottest functions move */
    uint64_t seed;          /* of the shuffle */
    bool shuffles;          /* every function moves, in random order, and no profile is used */
    bool has_huge_pages;    /* for the hot code */
    bool has_huge_heap;
};

struct optimize_summary {
    size_t functions;
    size_t functions_moved;
    uint64_t bytes_with_fdes;
    uint64_t bytes_moved; /* counts only functions that have an FDE */
    struct forecast forecast;
    double matched_share; /* of a stale profile; one if there was none */
};

/* Its parts point to one another, so it must stay at one address. */
struct optimizer {
    const struct optimizer_settings *settings;
    const struct listener *listener;
    struct image image;
    struct program program;
    struct profile profile;
    struct sha256 profile_hash; /* of the profile as it was given, before any pass changed it */
    double matched_share;       /* see struct profile_sources */
    index_vector selected;      /* the numbers of the functions that move, the hottest first */
    struct plan plan;
};

/* Opens the file with this name, and refuses it if it cannot be rewritten. The optimizer needs optimizer_deinit even
 * after a failure. */
struct error *optimizer_init(const char *name, const struct optimizer_settings *settings,
                             const struct listener *listener, struct optimizer *optimizer);
void optimizer_deinit(struct optimizer *optimizer);

/* Finds the file's functions. */
struct error *optimizer_load(struct optimizer *optimizer);

/* Chooses the functions to move, and runs the passes on them. Fails if the profile is empty. */
struct error *optimizer_plan(struct optimizer *optimizer, struct optimize_summary *summary);

/* Makes another plan from the same profile and functions, after optimizer_plan. The optimizer borrows the settings,
 * which may differ from the first ones only in huge pages, the code budget and the pass `prefault`. */
void optimizer_plan_again(struct optimizer *optimizer, const struct optimizer_settings *settings,
                          struct optimize_summary *summary);

/* Why --huge-heap can do nothing in the loaded file; or NULL if it can. */
const char *optimizer_huge_heap_obstacle(const struct optimizer *optimizer);

/* Turns the plan into the bytes of a file, and checks them. The caller releases `file`, even after a failure. */
struct error *optimizer_emit(struct optimizer *optimizer, byte_buffer *file);

/* Turns the plan into a file, checks that, and writes it to `output`. Frees the profile first, to save memory. */
struct error *optimizer_write(struct optimizer *optimizer, const char *output);
