/* Turns a `counts` recording into a profile. Its counts are exact, so nothing has to be inferred. */
#include "base/files/file.h"
#include "rewrite/profile/profile.h"

#include <string.h>

enum {
    NAMES_TO_TRY = 100 /* to tell another build from another program */
};

static uint64_t last_byte(const struct counted_function *function, uint32_t block)
{
    return function->blocks.items[block].address + function->blocks.items[block].size - 1;
}

static void add_edge(struct profile *profile, const struct counted_function *function, const struct counted_edge *edge)
{
    static const enum transfer_kind kinds[] = {
        [FLOW_FALL] = TRANSFER_FALL, [FLOW_TAKEN] = TRANSFER_TAKEN, [FLOW_CALL] = TRANSFER_CALL};
    if (edge->kind == FLOW_RESUME)
        vector_push(&profile->transfers, (struct transfer){edge->target - 1, edge->target, edge->count, TRANSFER_FALL});
    else if (edge->kind < COUNT_OF(kinds) && edge->from != NO_INDEX)
        vector_push(&profile->transfers,
                    (struct transfer){last_byte(function, edge->from), edge->target, edge->count, kinds[edge->kind]});
}

static void add_function(struct profile *profile, const struct counted_function *function)
{
    profile->instructions += function->instructions;
    vector_for_each (block, &function->blocks)
        if (block->count)
            vector_push(&profile->ranges,
                        (struct profile_range){block->address, block->count, block->size, block->instructions});
    vector_for_each (edge, &function->edges)
        if (edge->count)
            add_edge(profile, function, edge);
    vector_for_each (target, &function->targets)
        vector_push(&profile->transfers,
                    (struct transfer){last_byte(function, target->site.block), target->target, target->count,
                                      target->site.is_call ? TRANSFER_INDIRECT_CALL : TRANSFER_UNRESOLVED_JUMP});
}

static struct error *add_module(struct profile *profile, const struct module *module)
{
    counted_function_vector functions = {0};
    struct error *error = module_read_functions(module, false, &functions);
    vector_for_each (function, &functions)
        add_function(profile, function);
    counted_functions_deinit(&functions);
    return error;
}

struct error *profile_of_other_build(const char *path, const char *recorded, const struct build_id *recorded_id,
                                     const struct image *image)
{
    struct build_id id = image_build_id(image);
    return error_create(
        "%s: is a profile of another build: it has %s with build ID %s, but %s has %s; record this file again", path,
        recorded, build_id_format(recorded_id).digits, image->path, build_id_format(&id).digits);
}

/* The error for a recording that lacks the image's build. It names a recorded file of the same name, if there is
 * one. */
/* Whether the module looks like another build of the program: it has the same file name, or else the program has a
 * function for each name that the module ran. A stripped module has no such names. */
static bool is_other_build(const struct module *module, const struct image *image)
{
    if (strcmp(path_base_name(module->path), path_base_name(image->path)) == 0)
        return true;
    counted_function_vector functions = {0};
    symbol_vector symbols = {0};
    error_destroy(module_read_functions(module, false, &functions));
    image_read_symbols(image, &symbols);
    size_t named = 0;
    size_t found = 0;
    for (size_t i = 0; i < functions.count && named < NAMES_TO_TRY; i++) {
        if (!*functions.items[i].name)
            continue;
        size_t place = 0;
        while (place < symbols.count && strcmp(symbols.items[place].name, functions.items[i].name) != 0)
            place++;
        named++;
        found += place < symbols.count;
    }
    vector_deinit(&symbols);
    counted_functions_deinit(&functions);
    return named && found == named;
}

static struct error *wrong_build(const struct counts_recording *recording, const char *path, const struct image *image)
{
    if (!recording->modules.count)
        return error_create("%s: holds no counts; run the instrumented program first", path);
    vector_for_each (module, &recording->modules)
        if (is_other_build(module, image))
            return profile_of_other_build(path, module->path, &module->header.build_id, image);
    const struct module *first = recording->modules.items;
    return error_create("%s: has no counts of %s, only of %s%s; record a run that uses it, with --in if need be", path,
                        image->path, first->path, recording->modules.count > 1 ? " and other files" : "");
}

struct error *profile_add_counts(struct profile *profile, const struct counts_recording *recording, const char *path,
                                 const struct image *image)
{
    struct build_id id = image_build_id(image);
    bool found = false;
    vector_for_each (module, &recording->modules) {
        if (build_ids_equal(&module->header.build_id, &id)) {
            TRY(error_about(path, add_module(profile, module)));
            found = true;
        }
    }
    profile->lost += recording->lost;
    vector_sort_by_key(&profile->ranges);
    vector_sort_by_key(&profile->transfers);
    return found ? NULL : wrong_build(recording, path, image);
}
