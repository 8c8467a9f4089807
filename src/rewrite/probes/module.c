/* Adds landings, and writes the parts of a module's description that counts and calls have in common. */
#include "rewrite/probes/module.h"

#include "binary/x86/sequences.h"

uint32_t block_with_indirect_branch(const struct plan_function *function, uint32_t block)
{
    uint32_t table = function->blocks.items[block].table;
    return table == NO_INDEX ? block : function->tables.items[table].fallback;
}

uint32_t add_landing(struct plan_function *function, uint32_t block, uint64_t address)
{
    uint32_t landing = plan_add_block(function, (struct plan_edge){.target = target_block(block)}, address, RANK_LAST);
    function->blocks.items[landing].depth = X86_HELPER_CALL_DEPTH;
    plan_append(function, landing, (struct item){.kind = ITEM_LAND, .origin = address});
    vector_push(&function->landings, (struct plan_landing){address, landing});
    return landing;
}

void begin_description(struct plan *plan)
{
    const struct image *image = plan->program->image;
    struct module_header header = {.base = image->base,
                                   .counter_count = plan->runtime.counter_count,
                                   .function_count = plan->functions.count,
                                   .build_id = image_build_id(image),
                                   .is_exact = plan->runtime.is_exact};
    char *real_path = realpath(image->path, NULL);
    module_begin(&plan->runtime.description, &header, real_path ? real_path : image->path);
    free(real_path);
}

void describe_function(struct plan *plan, const struct plan_function *function, const byte_buffer *graph)
{
    struct counted_function head = {.address = function->function->address,
                                    .name = function->function->name ? function->function->name : "",
                                    .is_partial = plan_function_is_partial(function)};
    module_put_head(&plan->runtime.description, &head);
    buffer_append(&plan->runtime.description, graph->items, graph->count);
}
