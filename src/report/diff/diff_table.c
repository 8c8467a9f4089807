/* Prints a diff as a table; diff.h declares the function. */
#include "base/numbers.h"
#include "report/diff/diff.h"
#include "report/names.h"
#include "report/table.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    FIGURE_WIDTH = 14
};

static struct short_text figure_text(const struct measure *measure, const char *sign, int64_t value)
{
    struct short_text text;
    if (measure->is_time)
        snprintf(text.letters, sizeof text.letters, "%s%.24s", sign, duration_text((uint64_t)value).letters);
    else
        snprintf(text.letters, sizeof text.letters, "%s%" PRId64, sign, value);
    return text;
}

static struct short_text change_text(const struct measure *measure, int64_t change)
{
    return change ? figure_text(measure, change < 0 ? "-" : "+", llabs(change)) : (struct short_text){"0"};
}

static struct short_text ratio_text(int64_t old, int64_t new)
{
    struct short_text text = {""};
    if (old && new / old >= 10)
        snprintf(text.letters, sizeof text.letters, "x%.0f", (double)new / (double)old);
    else if (old)
        snprintf(text.letters, sizeof text.letters, "%+.1f%%", 100 * (double)(new - old) / (double)old);
    return text;
}

static void print_heading(const struct diff *diff, int module_width)
{
    printf("%*s %8s %*s %*s", FIGURE_WIDTH, diff->measures[0].title, "", FIGURE_WIDTH, "old", FIGURE_WIDTH, "new");
    for (const struct measure *measure = diff->measures + 1; measure->key; measure++)
        printf(" %*s", FIGURE_WIDTH, measure->title);
    print_module_heading(module_width, "function");
}

static void print_row(const struct diff *diff, const struct diff_row *row, int module_width)
{
    const struct measure *first = diff->measures;
    const int64_t values[SIDES] = {number_at(row->sides[SIDE_OLD], first->key),
                                   number_at(row->sides[SIDE_NEW], first->key)};
    const struct short_text ratio = ratio_text(values[SIDE_OLD], values[SIDE_NEW]);
    printf("%*s %8s", FIGURE_WIDTH, change_text(first, row->changes[0]).letters,
           row->sides[SIDE_OLD] ? (row->sides[SIDE_NEW] ? ratio.letters : "gone") : "new");
    for (enum side side = 0; side < SIDES; side++)
        printf(" %*s", FIGURE_WIDTH, row->sides[side] ? figure_text(first, "", values[side]).letters : "-");
    for (size_t i = 1; diff->measures[i].key; i++)
        printf(" %*s", FIGURE_WIDTH, change_text(&diff->measures[i], row->changes[i]).letters);
    char *name = printable(text_at(naming_side(row), "name"));
    print_module(module_width, text_at(naming_side(row), "module"));
    printf("%s%s\n", name,
           idle_mark((uint64_t)number_at(naming_side(row), "self_ns"),
                     (uint64_t)number_at(naming_side(row), "idle_self_ns")));
    free(name);
}

static size_t count_changed(const struct diff *diff)
{
    size_t count = 0;
    vector_for_each (row, &diff->rows)
        count += row->changes[0] || row->changes[1] || row->changes[2];
    return count;
}

static void print_totals(const struct diff *diff, size_t changed)
{
    const struct measure *first = diff->measures;
    const int64_t *totals = diff->totals;
    printf("%s in all: %s, then %s: %s %s\n", first->title, figure_text(first, "", totals[SIDE_OLD]).letters,
           figure_text(first, "", totals[SIDE_NEW]).letters,
           change_text(first, totals[SIDE_NEW] - totals[SIDE_OLD]).letters,
           ratio_text(totals[SIDE_OLD], totals[SIDE_NEW]).letters);
    printf("%zu of %zu function%s changed\n", changed, diff->rows.count, plural(diff->rows.count));
    if (diff->unmatched)
        printf("%" PRIu64 " unnamed function%s on one side only may be the same code at another address; "
               "symbols, or both builds at their recorded paths, help to match them\n",
               diff->unmatched, plural(diff->unmatched));
    for (enum side side = 0; side < SIDES; side++)
        if (number_at(diff->sides[side].report, "lost"))
            printf("%" PRId64 " lost in the %s recording, whose figures are too low\n",
                   number_at(diff->sides[side].report, "lost"), side == SIDE_OLD ? "old" : "new");
}

void diff_print(const struct diff *diff, size_t limit)
{
    size_t changed = count_changed(diff);
    size_t shown = min_u64(limit, changed);
    int module_width = 0;
    for (size_t i = 0; i < shown; i++)
        module_width = widen_module_column(module_width, text_at(naming_side(&diff->rows.items[i]), "module"));
    if (shown) {
        print_heading(diff, module_width);
        for (size_t i = 0; i < shown; i++)
            print_row(diff, &diff->rows.items[i], module_width);
        print_limit_note(shown, changed);
        putchar('\n');
    }
    print_totals(diff, changed);
}
