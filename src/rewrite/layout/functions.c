/* Orders the copies by call-chain clustering (Ottoni and Maher). A function's density is how often its average hot
 * byte ran. From the densest function down, each joins the cluster of its most frequent caller, unless that would
 * dilute either cluster too much. Then the clusters are sorted by density. */
#include "base/map.h"
#include "base/memory.h"
#include "rewrite/layout/passes.h"

enum {
    MAX_CLUSTER_SIZE = 1 << 20,
    MAX_DILUTION = 8,      /* the factor by which joining may lower a cluster's density */
    MIN_CALLER_SHARE = 10, /* a caller must make one in this many calls to be joined */
};

/* A function. A cluster is a list of these, and its first member holds `weight`, `size` and `last` for all of it. */
struct member {
    double weight; /* bytes run */
    double size;   /* of the hot part */
    uint64_t calls;
    uint64_t best_calls; /* how many of `calls` came from `best_caller` */
    uint32_t best_caller;
    uint32_t cluster; /* the first member of its cluster */
    uint32_t next;
    uint32_t last;
};

static struct member member_for(const struct plan_function *function, uint32_t number)
{
    struct member member = {.size = 1, .best_caller = NO_INDEX, .cluster = number, .next = NO_INDEX, .last = number};
    for (uint32_t position = 0; position < function->part_ends[PART_HOT]; position++) {
        const struct plan_block *block = &function->blocks.items[function->order.items[position]];
        double size = estimate_block_size(function, block);
        member.size += size;
        member.weight += size * (double)block->count;
    }
    return member;
}

static uint64_t number_at(const struct program *program, const struct map *numbers, uint64_t address)
{
    const struct function *function = program_function_at(program, address);
    uint64_t number;
    return function && map_find(numbers, function->address, &number) ? number : NO_INDEX;
}

static void find_callers(const struct layout *layout, struct member *members)
{
    const struct program *program = layout->plan->program;
    struct map calls = {0};
    vector_for_each (transfer, &layout->profile->transfers) {
        uint64_t caller = number_at(program, &layout->numbers, transfer->from);
        uint64_t callee = number_at(program, &layout->numbers, final_target(program, transfer));
        if (caller == NO_INDEX || callee == NO_INDEX || caller == callee)
            continue;
        uint64_t total = *map_at(&calls, caller << 32 | callee) += transfer->count;
        members[callee].calls += transfer->count;
        if (total > members[callee].best_calls) {
            members[callee].best_calls = total;
            members[callee].best_caller = (uint32_t)caller;
        }
    }
    map_deinit(&calls);
}

static double density(const struct member *member)
{
    return member->weight / member->size;
}

static int compare_densities(const void *left, const void *right, void *context)
{
    const struct member *members = context;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    int order = (density(&members[a]) < density(&members[b])) - (density(&members[a]) > density(&members[b]));
    return order ? order : compare_u64(a, b);
}

static void join_caller(struct member *members, uint32_t number)
{
    const struct member *member = &members[number];
    if (member->best_caller == NO_INDEX || member->best_calls * MIN_CALLER_SHARE < member->calls)
        return;
    uint32_t first = members[member->best_caller].cluster;
    uint32_t joining = member->cluster;
    struct member *host = &members[first];
    const struct member *guest = &members[joining];
    double size = host->size + guest->size;
    double joint_density = (host->weight + guest->weight) / size;
    if (host == guest || size > MAX_CLUSTER_SIZE || density(host) > MAX_DILUTION * joint_density ||
        density(guest) > MAX_DILUTION * joint_density)
        return;
    for (uint32_t i = joining; i != NO_INDEX; i = members[i].next)
        members[i].cluster = first;
    members[host->last].next = joining;
    host->last = guest->last;
    host->weight += guest->weight;
    host->size = size;
}

void order_functions(const struct layout *layout)
{
    struct plan *plan = layout->plan;
    size_t count = plan->functions.count;
    struct member *members = allocate(count, sizeof *members);
    uint32_t *ranking = allocate(count, sizeof *ranking);
    for (uint32_t i = 0; i < count; i++) {
        members[i] = member_for(&plan->functions.items[i], i);
        ranking[i] = i;
    }
    find_callers(layout, members);
    qsort_r(ranking, count, sizeof *ranking, compare_densities, members);
    for (size_t i = 0; i < count; i++)
        join_caller(members, ranking[i]);
    qsort_r(ranking, count, sizeof *ranking, compare_densities, members);

    struct plan_function *ordered = allocate(count, sizeof *ordered);
    size_t placed = 0;
    for (size_t i = 0; i < count; i++)
        for (uint32_t member = ranking[i]; member != NO_INDEX && members[member].cluster == ranking[i];
             member = members[member].next)
            ordered[placed++] = plan->functions.items[member];
    free(plan->functions.items);
    plan->functions.items = ordered;
    plan->functions.capacity = count;
    free(ranking);
    free(members);
}
