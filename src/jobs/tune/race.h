/* A race runs the command with several sets of variants in turn, until some questions about them are answered.
 *
 * A question asks whether one side is better than another. A side stops running once no open question concerns it. */
#pragma once

#include "jobs/tune/tuner.h"
#include "jobs/tune/verdict.h"

/* A choice may cost this many times the peak memory that the command has with the original files. */
#define MEMORY_LIMIT 1.15

enum {
    ORIGINAL_SIDE = 0,
    LEADING_SIDE = 1, /* the first that is added; it runs for as long as any other does */
};

struct question {
    size_t side;
    size_t other;
    struct tuned_file *file; /* the one that `other` lacks; NULL if the sides differ in their choices */
    enum gain_verdict verdict;
};

/* It must stay at one address. */
struct race {
    const struct tuner *tuner;
    struct lineup lineup;
    VECTOR(struct question) questions;
    struct comparer *comparer;
    struct error *failure; /* the first failure to open a side's files */
};

/* Starts with only the original side. */
void race_init(const struct tuner *tuner, struct race *race);
void race_deinit(struct race *race);

/* Adds a side that has each file's variant for the choices, but the original of `without`, which may be NULL. Returns
 * the side's number. */
size_t race_add_side(struct race *race, choice_set choices, const struct tuned_file *without);

/* Runs the original side twice. Fails if the command cannot be run again. */
struct error *race_start(struct race *race, struct replayed_input *input);

/* Runs rounds until every question has its verdict. Fails if the original side fails, or differs from itself. */
struct error *race_run(struct race *race);

/* The rest is for afterwards. */
struct measurement race_measurement(const struct race *race, size_t side, size_t other);
struct estimate race_estimate(const struct race *race, size_t side, size_t other, enum measure measure);

/* Whether the side is over the limit. If even `other` is, it may take about as much as that one. */
bool race_takes_too_much_memory(const struct race *race, size_t side, size_t other);

/* Whether the file that `other` lacks was shown not to help. */
bool race_shows_useless(const struct race *race, size_t side, size_t other, struct tuned_file *file);
