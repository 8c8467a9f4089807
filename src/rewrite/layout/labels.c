/* The pass that makes entries of labels. An unresolved jump is an indirect one whose targets Graft does not know,
 * such as a computed goto. It lands in the original code, even from a copy. Where the profile saw one land, this
 * pass asks for an entry, whose patch leads back into the copy. If that has to lie a few instructions on, the label
 * becomes an entry too, so that a guard may lead to it. */
#include "base/map.h"
#include "binary/x86/assemble.h"
#include "rewrite/layout/layout.h"

enum {
    MAX_DETOUR = 16 /* instructions that may run in old code before the patch */
};

struct label_finder {
    const struct program *program;
    struct map lifted;   /* the addresses of the functions whose graphs have been looked at */
    struct map landings; /* where jumps may land in those functions, beyond what the program's marks say */
};

static bool has_room_for_patch(const struct label_finder *finder, uint64_t address)
{
    uint64_t unused;
    for (uint64_t offset = 1; offset < X86_JUMP_SIZE; offset++)
        if ((program_marks(finder->program, address + offset) & (MARK_LANDING | MARK_READ)) ||
            map_find(&finder->landings, address + offset, &unused))
            return false;
    return true;
}

/* The first instruction from `label` on that has room for a patch; or `label` if none is near. Where any instruction
 * may be a label, a patch may cover only one, so that one must be long enough. */
static uint64_t find_patch_place(const struct label_finder *finder, uint64_t label)
{
    const struct program *program = finder->program;
    struct span code = fragment_code(program, program_fragment_at(program, label));
    struct x86_outline outline;
    uint64_t address = label;
    for (uint32_t passed = 0; passed < MAX_DETOUR && x86_decode_outline(code, address, &outline); passed++) {
        if (has_room_for_patch(finder, address))
            return address;
        if (!x86_continues(outline.flow))
            break;
        address = x86_end(&outline);
    }
    return label;
}

static void add_landings(struct label_finder *finder, const struct function *function)
{
    struct graph graph;
    if ((*map_at(&finder->lifted, function->address))++)
        return;
    graph_lift(finder->program, function, WORLD_CLOSED, &graph);
    vector_for_each (landing, &graph.unmarked_landings)
        *map_at(&finder->landings, *landing) = true;
    graph_deinit(&graph);
}

void add_label_entries(const struct layout_options *options, struct profile *profile, const struct program *program)
{
    if (!layout_runs_pass(options, PASS_LABEL_ENTRIES))
        return;
    struct label_finder finder = {.program = program};
    vector_for_each (transfer, &profile->transfers) {
        if (transfer->kind != TRANSFER_UNRESOLVED_JUMP || !(program_marks(program, transfer->to) & MARK_INSTRUCTION))
            continue;
        const struct function *function = program_function_at(program, transfer->to);
        bool is_label = function && function->address != transfer->to && !function->stay_reason;
        vector_push(&profile->entries, transfer->to);
        if (is_label) {
            add_landings(&finder, function);
            vector_push(&profile->entries, find_patch_place(&finder, transfer->to));
        }
    }
    addresses_sort_unique(&profile->entries);
    profile_cut_ranges(profile, program, &profile->entries);
    map_deinit(&finder.lifted);
    map_deinit(&finder.landings);
}
