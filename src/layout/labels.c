/* An unresolved jump lands in the original. Where the profile saw one land, an entry with a patch leads back. */
#include "base/map.h"
#include "layout/layout.h"
#include "x86/assemble.h"

enum {
    MAX_DETOUR = 16 /* instructions that may run in old code before the patch */
};

static bool has_room_for_patch(const struct program *program, uint64_t address)
{
    for (uint64_t offset = 1; offset < X86_JUMP_SIZE; offset++)
        if (program_marks(program, address + offset) & (MARK_LANDING | MARK_READ))
            return false;
    return true;
}

/* Among labels a patch may cover just one instruction, so it goes on the first that is long enough. */
static uint64_t find_way_back(const struct program *program, uint64_t label)
{
    struct span code = fragment_code(program, program_fragment_at(program, label));
    struct x86_outline outline;
    uint64_t address = label;
    for (uint32_t passed = 0; passed < MAX_DETOUR && x86_decode_outline(code, address, &outline); passed++) {
        if (has_room_for_patch(program, address))
            return address;
        if (!x86_continues(outline.flow))
            break;
        address = x86_end(&outline);
    }
    return label;
}

/* Lifting a function is what marks the places where its jumps may land. */
static void mark_landings(const struct program *program, const struct function *function, struct map *lifted)
{
    struct graph graph;
    if ((*map_at(lifted, function->address))++)
        return;
    graph_lift(program, function, WORLD_CLOSED, &graph);
    graph_deinit(&graph);
}

void make_labels_entries(struct profile *profile, struct program *program)
{
    struct map lifted = {0};
    address_vector entries = {0};
    vector_for_each (transfer, &profile->transfers) {
        if (transfer->kind != TRANSFER_UNRESOLVED_JUMP || !(program_marks(program, transfer->to) & MARK_INSTRUCTION))
            continue;
        const struct function *function = program_function_at(program, transfer->to);
        bool is_label = function && function->address != transfer->to && !function->stay_reason;
        if (is_label)
            mark_landings(program, function, &lifted);
        vector_push(&entries, is_label ? find_way_back(program, transfer->to) : transfer->to);
    }
    addresses_sort_unique(&entries);
    vector_for_each (entry, &entries)
        program_mark(program, *entry, MARK_CALLED);
    profile_cut_ranges(profile, program, &entries);
    vector_deinit(&entries);
    map_deinit(&lifted);
}
