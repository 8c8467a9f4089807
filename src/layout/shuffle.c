#include "layout/layout.h"

void shuffle_blocks(struct plan_function *function, uint64_t seed)
{
    uint64_t state = random_next(&seed) ^ function->function->address;
    uint32_t *order = function->order.items;
    for (size_t last = function->order.count - 1; last > 1; last--) { /* the entry stays first */
        size_t other = 1 + random_next(&state) % last;
        uint32_t block = order[last];
        order[last] = order[other];
        order[other] = block;
    }
    function->hot_count = 1 + (uint32_t)(random_next(&state) % function->order.count);
}

void shuffle_functions(struct plan *plan, uint64_t seed)
{
    struct plan_function *functions = plan->functions.items;
    for (size_t count = plan->functions.count; count > 1; count--) {
        size_t other = random_next(&seed) % count;
        struct plan_function function = functions[count - 1];
        functions[count - 1] = functions[other];
        functions[other] = function;
    }
}
