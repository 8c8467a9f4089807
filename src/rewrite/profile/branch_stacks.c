/* Walks each branch stack from its latest entry to its oldest, and counts the branches and the runs between them. */
#include "rewrite/profile/branch_stacks.h"

enum {
    MAX_RUN_SIZE = 1 << 16, /* in bytes; two entries that lie further apart are not taken to bound a run */
    USUAL_INSTRUCTION_SIZE = 4,
    /* The nanoseconds that one instruction of a run counts for. Only its weight against other profiles depends on it.
     */
    INSTRUCTION_WEIGHT = 1000,
};

void branch_stack_reader_init(struct raw_profile *raw, branch_locator *locate, void *context,
                              struct branch_stack_reader *reader)
{
    *reader = (struct branch_stack_reader){.raw = raw, .locate = locate, .context = context};
}

static uint64_t original_address(struct branch_place place)
{
    uint64_t original = place.origins ? origin_of(place.origins, place.address) : 0;
    return original ? original : place.address;
}

/* The branches of a rewritten file are not those of its original, but the address map tells which original code ran.
 * So the run is added as samples along its length, and the edge counts are inferred as they are from any samples. */
static void add_rewritten_run(struct raw_profile *raw, struct branch_place start, uint64_t end,
                              struct branch_place target)
{
    for (struct branch_place place = start; place.address <= end; place.address += USUAL_INSTRUCTION_SIZE)
        raw_profile_add_samples(raw, original_address(place), 1, INSTRUCTION_WEIGHT);
    uint64_t source = original_address((struct branch_place){start.origins, end});
    ++*map_at(&raw->callees, raw_profile_key(raw, source, original_address(target)));
}

static uint64_t address_unless_rewritten(struct branch_place place)
{
    return place.origins && !place.origins->count ? place.address : 0;
}

/* Counts the branch from `end` to `target` together with the run that it ends. That run began at `start`, where the
 * branch before it went. */
static void add_branch(struct branch_stack_reader *reader, struct branch_place start, struct branch_place end,
                       struct branch_place target)
{
    struct raw_profile *raw = reader->raw;
    bool is_run = start.origins && start.origins == end.origins && in_range(end.address, start.address, MAX_RUN_SIZE);
    uint64_t branch = raw_profile_key(raw, address_unless_rewritten(end), address_unless_rewritten(target));
    if (is_run && start.origins->count) {
        add_rewritten_run(raw, start, end.address, target);
        reader->has_rewritten_runs = true;
    } else if (is_run) {
        ++*map_at(&raw->runs, raw_profile_key(raw, start.address, end.address));
        ++*map_at(&raw->branches, branch);
        reader->run_count++;
    } else if (branch) {
        ++*map_at(&reader->lone_branches, branch);
        reader->lone_count += end.origins != NULL;
    }
}

/* A stack of only some kinds of branch, such as calls, tells nothing of what lies between its entries. */
static bool lists_every_branch(const struct perf_event_attr *attributes)
{
    const uint64_t kinds = PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN | PERF_SAMPLE_BRANCH_IND_CALL |
                           PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_IND_JUMP |
                           PERF_SAMPLE_BRANCH_CALL | PERF_SAMPLE_BRANCH_ABORT_TX;
    return (attributes->branch_sample_type & PERF_SAMPLE_BRANCH_ANY) || !(attributes->branch_sample_type & kinds);
}

void branch_stack_reader_add(struct branch_stack_reader *reader, const struct perf_event_attr *attributes,
                             const struct perf_sample *sample)
{
    struct cursor entries = cursor_over(sample->branches);
    struct perf_branch_entry entry;
    if (!lists_every_branch(attributes) || !cursor_read(&entries, &entry, sizeof entry))
        return;
    struct branch_place target = reader->locate(reader->context, sample->process, entry.to);
    while (!entries.failed) {
        struct branch_place end = reader->locate(reader->context, sample->process, entry.from);
        struct branch_place start = {0}; /* stays unknown for the oldest entry */
        if (cursor_read(&entries, &entry, sizeof entry))
            start = reader->locate(reader->context, sample->process, entry.to);
        add_branch(reader, start, end, target);
        target = start;
    }
}

/* Stacks of one or two entries hold too few runs to go by. Drops the runs and keeps every branch, so that what fell
 * through is inferred from the branches alone. */
static void make_up_for_short_stacks(struct branch_stack_reader *reader)
{
    map_deinit(&reader->raw->runs);
    map_for_each (bucket, &reader->lone_branches)
        *map_at(&reader->raw->branches, bucket->key_plus_one - 1) += bucket->value;
}

bool branch_stack_reader_finish(struct branch_stack_reader *reader)
{
    if (reader->lone_count >= reader->run_count)
        make_up_for_short_stacks(reader);
    map_deinit(&reader->lone_branches);
    return reader->raw->branches.count || reader->has_rewritten_runs;
}
