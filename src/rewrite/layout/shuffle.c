/* --shuffle: orders blocks and functions at random, and splits each copy at random places. Any mistake in moving
 * code is then likely to show. A function's order depends only on the seed and its address, so it stays the same
 * when others are left out. */
#include "base/threads/parallel.h"
#include "rewrite/layout/layout.h"

struct shuffler {
    uint64_t seed;
    const index_vector *functions;
    struct plan *plan;
};

static void shuffle_blocks(struct plan_function *function, uint64_t seed)
{
    uint64_t state = random_next(&seed) ^ function->function->address;
    uint32_t *order = function->order.items;
    for (size_t last = function->order.count - 1; last > 1; last--) { /* the entry stays first */
        size_t other = 1 + random_next(&state) % last;
        uint32_t block = order[last];
        order[last] = order[other];
        order[other] = block;
    }
    uint32_t *ends = function->part_ends;
    ends[PART_WARM] = 1 + (uint32_t)(random_next(&state) % function->order.count);
    ends[PART_HOT] = 1 + (uint32_t)(random_next(&state) % ends[PART_WARM]);
    if (function->function->must_stay_whole)
        plan_join_parts(function);
}

static void shuffle_functions(struct plan *plan, uint64_t seed)
{
    struct plan_function *functions = plan->functions.items;
    for (size_t count = plan->functions.count; count > 1; count--) {
        size_t other = random_next(&seed) % count;
        struct plan_function function = functions[count - 1];
        functions[count - 1] = functions[other];
        functions[other] = function;
    }
}

static void copy_function(void *context, size_t index, size_t worker)
{
    (void)worker;
    const struct shuffler *shuffler = context;
    const struct program *program = shuffler->plan->program;
    struct plan_function *function = &shuffler->plan->functions.items[index];
    struct graph graph;
    graph_lift(program, &program->functions.items[shuffler->functions->items[index]], WORLD_CLOSED, &graph);
    plan_function_init(program, &graph, function);
    graph_deinit(&graph);
    shuffle_blocks(function, shuffler->seed);
    plan_function_trim(function);
}

void lay_out_at_random(uint64_t seed, const index_vector *functions, struct plan *plan)
{
    parallel_for(functions->count, copy_function, &(struct shuffler){seed, functions, plan});
    shuffle_functions(plan, seed);
}
