/* Matching works on profiles, so this makes one in which each block of the wanted functions ran once. */
#include "rewrite/profile/saved/recognize.h"

#include "rewrite/profile/saved/matching.h"

static void add_function(const struct program *program, const struct function *function, struct profile *profile)
{
    struct graph graph;
    graph_lift(program, function, WORLD_CLOSED, &graph);
    vector_for_each (block, &graph.blocks) {
        vector_push(&profile->ranges, (struct profile_range){block->address, 1, block->size, block->instruction_count});
        if (block->flow == X86_CALL)
            vector_push(&profile->transfers,
                        (struct transfer){block_last_byte(block), block->target, 1, TRANSFER_CALL});
    }
    graph_deinit(&graph);
}

void recognize_functions(const struct program *old, const address_vector *addresses, const struct program *new,
                         struct map *new_addresses)
{
    struct profile profile = {0};
    struct saved_profile saved;
    struct matching matching;
    vector_for_each (address, addresses) {
        const struct function *function = program_function_at(old, *address);
        if (function && function->address == *address && !function->stay_reason)
            add_function(old, function, &profile);
    }
    vector_sort_by_key(&profile.ranges);
    vector_sort_by_key(&profile.transfers);
    saved_profile_init(&profile, old, &saved);
    matching_init(&saved, new, &matching);
    match_functions(&matching);
    vector_for_each (function, &saved.functions)
        if (new_function_address(&matching, function->address))
            *map_at(new_addresses, function->address) = new_function_address(&matching, function->address);
    matching_deinit(&matching);
    saved_profile_deinit(&saved);
    profile_deinit(&profile);
}
