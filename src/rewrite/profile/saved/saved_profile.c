/* Makes a saved profile from a profile and its program, and gives it back to the same build. */
#include "rewrite/profile/saved/saved_profile.h"

#include "base/memory.h"
#include "base/threads/parallel.h"

/* Several sources give the same range several times. One range with their sum is smaller, and easier to match. */
static void copy_ranges(const struct profile *profile, struct profile *copy)
{
    vector_for_each (range, &profile->ranges) {
        size_t i = copy->ranges.count;
        while (i && copy->ranges.items[i - 1].address == range->address &&
               copy->ranges.items[i - 1].size != range->size)
            i--;
        if (i && copy->ranges.items[i - 1].address == range->address)
            copy->ranges.items[i - 1].count += range->count;
        else
            vector_push(&copy->ranges, *range);
    }
}

static void copy_transfers(const struct profile *profile, struct profile *copy)
{
    struct map places = {0}; /* of the current instruction's transfers in the copy, plus one, by target and kind */
    vector_for_each (transfer, &profile->transfers) {
        if (copy->transfers.count && vector_last(&copy->transfers)->from != transfer->from)
            map_deinit(&places);
        uint64_t *place = map_at(&places, transfer->to << 3 | transfer->kind);
        if (*place) {
            copy->transfers.items[*place - 1].count += transfer->count;
        } else {
            vector_push(&copy->transfers, *transfer);
            *place = copy->transfers.count;
        }
    }
    map_deinit(&places);
}

static void list_functions(const struct program *program, struct saved_profile *saved)
{
    uint64_t *weights = profile_weigh_functions(&saved->profile, program);
    uint32_t *indexes = allocate(program->functions.count, sizeof *indexes);
    for (uint32_t i = 0; i < program->functions.count; i++) {
        indexes[i] = weights[i] ? (uint32_t)saved->functions.count : NO_INDEX;
        if (weights[i])
            vector_push(&saved->functions, (struct saved_function){program->functions.items[i].address, i});
    }
    vector_for_each (range, &saved->profile.ranges) {
        const struct fragment *fragment = program_fragment_at(program, range->address);
        vector_push(&saved->blocks, (struct saved_block){fragment ? indexes[fragment->function] : NO_INDEX});
    }
    free(indexes);
    free(weights);
}

struct fingerprinting {
    const struct program *program;
    struct saved_profile *saved;
};

static void take_function_fingerprint(void *context, size_t index, size_t worker)
{
    (void)worker;
    const struct fingerprinting *job = context;
    struct saved_function *function = &job->saved->functions.items[index];
    function->fingerprint = fingerprint_function(job->program, &job->program->functions.items[function->ordinal]);
}

void saved_profile_init(const struct profile *profile, const struct program *program, struct saved_profile *saved)
{
    *saved = (struct saved_profile){.build_id = image_build_id(program->image),
                                    .path = text_copy(program->image->path),
                                    .profile = {.instructions = profile->instructions, .lost = profile->lost}};
    copy_ranges(profile, &saved->profile);
    if (profile->ranges.count)
        copy_transfers(profile, &saved->profile);
    list_functions(program, saved);
    parallel_for(saved->functions.count, take_function_fingerprint, &(struct fingerprinting){program, saved});
    for (size_t i = 0; i < saved->blocks.count; i++) {
        const struct profile_range *range = &saved->profile.ranges.items[i];
        saved->blocks.items[i].fingerprint = fingerprint_block(program, range->address, range->size);
    }
}

void saved_profile_deinit(struct saved_profile *saved)
{
    free(saved->path);
    profile_deinit(&saved->profile);
    vector_deinit(&saved->functions);
    vector_deinit(&saved->blocks);
}
