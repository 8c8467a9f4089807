/* Joins the rows of two reports, and sorts them by how much they changed. */
#include "report/diff/diff.h"

#include "base/numbers.h"
#include "report/json.h"

#include <string.h>

static const struct measure *choose_measures(const struct diff_side sides[SIDES])
{
    static const struct measure by_kind[RECORDING_KINDS][MAX_MEASURES + 1] = {
        [RECORDING_COUNTS] = {{"instructions", "instructions"}, {"calls", "calls"}},
        [RECORDING_SAMPLES] = {{"self_ns", "self time", true}, {"total_ns", "total time", true}},
        [RECORDING_CALLS] = {{"self_ns", "self time", true}, {"total_ns", "total time", true}, {"calls", "calls"}},
        [RECORDING_MEMORY] = {{"instructions", "instructions"}, {"loads", "loads"}, {"stores", "stores"}},
    };
    static const struct measure untimed[] = {{"self_samples", "self samples"}, {"total_samples", "total samples"}, {0}};
    enum recording_kind kind = sides[SIDE_OLD].tree.kind;
    bool has_times = sides[SIDE_OLD].tree.period && sides[SIDE_NEW].tree.period;
    return kind == RECORDING_SAMPLES && !has_times ? untimed : by_kind[kind];
}

/* Adds a lighter row to a sum. Percentiles do not add up, so those of the heaviest row stay. */
static void add_figures(json_t *sum, const json_t *row)
{
    const char *key;
    json_t *value;
    json_object_foreach (sum, key, value) {
        int64_t own = json_integer_value(value);
        int64_t more = number_at(row, key);
        if (!json_is_integer(value) || (key[0] == 'p' && key[1] >= '0' && key[1] <= '9'))
            continue;
        uint64_t both = strcmp(key, "max_ns") ? (uint64_t)own + (uint64_t)more : max_u64((uint64_t)own, (uint64_t)more);
        json_integer_set(value, (json_int_t)min_u64(both, INT64_MAX));
    }
}

static void add_side(struct diff *diff, enum side side, struct map *numbers)
{
    const json_t *rows = side_rows(&diff->sides[side]);
    uint64_t total = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        uint64_t key = pairing_key(diff->pairing, side, identity_of_row(row));
        uint64_t *number = map_at(numbers, key);
        if (!*number) {
            vector_push(&diff->rows, (struct diff_row){.key = key});
            *number = diff->rows.count;
        }
        json_t **sum = &diff->rows.items[*number - 1].sides[side];
        if (*sum)
            add_figures(*sum, row);
        else
            *sum = json_deep_copy(row);
        total = min_u64(total + (uint64_t)number_at(row, diff->measures[0].key), INT64_MAX);
    }
    diff->totals[side] = (int64_t)total;
}

static int64_t change_of(const struct diff_row *row, const char *key)
{
    return number_at(row->sides[SIDE_NEW], key) - number_at(row->sides[SIDE_OLD], key);
}

/* A thread may be idle on one side only, which must not make a change look larger than it is. */
static uint64_t weigh_change(const struct diff_row *row)
{
    int64_t change = row->changes[0];
    int64_t without_idle = 0;
    if (__builtin_sub_overflow(change, change_of(row, "idle_self_ns"), &without_idle) || without_idle == INT64_MIN)
        without_idle = change;
    return min_u64((uint64_t)llabs(change), (uint64_t)llabs(without_idle));
}

static int compare_changes(const void *left, const void *right)
{
    const struct diff_row *a = left;
    const struct diff_row *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    for (size_t i = 0; i < MAX_MEASURES; i++)
        if (llabs(a->changes[i]) != llabs(b->changes[i]))
            return llabs(a->changes[i]) > llabs(b->changes[i]) ? -1 : 1;
    int order = strcmp(text_at(naming_side(a), "name"), text_at(naming_side(b), "name"));
    return order ? order : compare_u64(a->key, b->key);
}

static bool is_unmatched(const struct diff *diff, const struct diff_row *row)
{
    struct function_identity function = identity_of_row(naming_side(row));
    const struct module_pair *pair =
        pair_of_function(diff->pairing, row->sides[SIDE_NEW] ? SIDE_NEW : SIDE_OLD, function);
    return !(row->sides[SIDE_OLD] && row->sides[SIDE_NEW]) && pair && pair_spans_builds(pair) && is_unnamed(function);
}

void diff_init(const struct diff_side sides[SIDES], const struct pairing *pairing, struct diff *diff)
{
    struct map numbers = {0}; /* by key: a row's index, plus one */
    *diff = (struct diff){sides, pairing, choose_measures(sides)};
    for (enum side side = 0; side < SIDES; side++)
        add_side(diff, side, &numbers);
    vector_for_each (row, &diff->rows) {
        for (size_t i = 0; diff->measures[i].key; i++)
            row->changes[i] = change_of(row, diff->measures[i].key);
        row->weight = weigh_change(row);
        diff->unmatched += is_unmatched(diff, row);
    }
    vector_sort(&diff->rows, compare_changes);
    map_deinit(&numbers);
}

void diff_deinit(struct diff *diff)
{
    vector_for_each (row, &diff->rows)
        for (enum side side = 0; side < SIDES; side++)
            json_decref(row->sides[side]);
    vector_deinit(&diff->rows);
}

static json_t *side_json(const struct diff *diff, enum side side)
{
    return json_pack("{so sI sI}", "recording", json_text(diff->sides[side].path), "total",
                     (json_int_t)diff->totals[side], "lost", (json_int_t)number_at(diff->sides[side].report, "lost"));
}

json_t *diff_json(const struct diff *diff, size_t limit)
{
    json_t *functions = json_array();
    for (size_t i = 0; i < min_u64(limit, diff->rows.count); i++) {
        const struct diff_row *row = &diff->rows.items[i];
        json_array_append_new(functions,
                              json_pack("{ss ss sI sO? sO?}", "module", text_at(naming_side(row), "module"), "name",
                                        text_at(naming_side(row), "name"), "change", (json_int_t)row->changes[0], "old",
                                        row->sides[SIDE_OLD], "new", row->sides[SIDE_NEW]));
    }
    return json_pack("{ss ss so so so so}", "kind", text_at(diff->sides[SIDE_OLD].report, "kind"), "measure",
                     diff->measures[0].key, "old", side_json(diff, SIDE_OLD), "new", side_json(diff, SIDE_NEW),
                     "unmatched", json_count(diff->unmatched), "functions", functions);
}
