/* One of the two recordings that `graft diff` compares. The comparison works on what `graft report --json` gives, so it
 * serves every kind of recording. */
#pragma once

#include "report/call_tree.h"

enum side {
    SIDE_OLD,
    SIDE_NEW,
    SIDES,
};

/* A zeroed side is empty. */
struct diff_side {
    const char *path; /* of the recording; borrowed */
    json_t *report;
    struct call_tree tree; /* the recording's files; and for calls and samples, its stacks under one root */
};

/* The rows of the report's `functions`. */
static inline const json_t *side_rows(const struct diff_side *side)
{
    return json_object_get(side->report, "functions");
}

static inline const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* The number under `key`; zero if there is none, or `object` is NULL. */
static inline int64_t number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* What identifies a function on one side. The texts are as in the report. */
struct function_identity {
    const char *module;
    const char *name;
    uint64_t address;
};

static inline struct function_identity identity_of_row(const json_t *row)
{
    return (struct function_identity){text_at(row, "module"), text_at(row, "name"),
                                      strtoull(text_at(row, "address"), NULL, 16)};
}
