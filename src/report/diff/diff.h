/* The differences between two recordings of one kind: a row for each function, with its figures on both sides. */
#pragma once

#include "report/diff/pairing.h"

enum {
    MAX_MEASURES = 3
};

/* A figure that is compared. */
struct measure {
    const char *key; /* in a row of the report; NULL ends a list */
    const char *title;
    bool is_time;
};

struct diff_row {
    json_t
        *sides[SIDES]; /* the report's row, or the sum of the rows that count as one function; NULL if it never ran */
    int64_t changes[MAX_MEASURES];
    uint64_t weight; /* the size of the first change, without what idle threads add to it */
    uint64_t key;    /* as pairing_key gives */
};

struct diff {
    const struct diff_side *sides;
    const struct pairing *pairing;
    const struct measure *measures; /* the first is the one that counts most */
    VECTOR(struct diff_row) rows;   /* the largest change first */
    int64_t totals[SIDES];          /* of the first measure */
    uint64_t unmatched;             /* rows on one side only, of functions without a name in another build */
};

/* The sides and the pairing must outlive the diff. */
void diff_init(const struct diff_side sides[SIDES], const struct pairing *pairing, struct diff *diff);
void diff_deinit(struct diff *diff);

/* The side by which a row is named: the new one, if the function ran there. */
static inline const json_t *naming_side(const struct diff_row *row)
{
    return row->sides[SIDE_NEW] ? row->sides[SIDE_NEW] : row->sides[SIDE_OLD];
}

/* These show the first `limit` rows. The table leaves out those without any change. */
void diff_print(const struct diff *diff, size_t limit);
json_t *diff_json(const struct diff *diff, size_t limit);
