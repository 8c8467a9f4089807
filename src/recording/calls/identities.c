/* Hashes what import_leads_to compares; see the header. */
#include "recording/calls/identities.h"

#include "recording/calls/nesting.h"

#include <string.h>

/* The result is never zero, which matches nothing. */
static uint64_t short_hash(uint64_t seed, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        seed = seed * 131 + ((const uint8_t *)bytes)[i];
    return random_next(&seed) % ((1 << IDENTITY_HASH_BITS) - 1) + 1;
}

static uint64_t identity_of(const struct calls_recording *recording, const struct traced_function *function)
{
    const struct module_header *module = &recording->modules.items[function->module].module.header;
    const struct build_id *id = function->provider ? &function->provider->id : &module->build_id;
    uint64_t name = *function->name ? short_hash(0, function->name, strlen(function->name)) : 0;
    uint64_t place = function->is_import && !function->provider
                         ? 0
                         : short_hash(function->address, id->bytes, min_u64(id->size, sizeof id->bytes));
    return (function->is_import ? IDENTITY_IMPORT : 0) | (module->key << 2 * IDENTITY_HASH_BITS & ~IDENTITY_IMPORT) |
           name << IDENTITY_HASH_BITS | place;
}

struct error *identify_functions_of_module(struct span description, address_vector *identities)
{
    struct calls_recording recording = {0};
    struct error *error = calls_recording_add_module(&recording, description);
    vector_for_each (function, &recording.functions)
        vector_push(identities, identity_of(&recording, function));
    vector_for_each (traced, &recording.modules)
        traced->module.description = (struct span){0}; /* it is not a mapping */
    calls_recording_deinit(&recording);
    return error;
}

void identify_functions_of_process(const struct calls_recording *recording, const struct traced_process *process,
                                   address_vector *identities)
{
    bool has_imports = false;
    vector_for_each (numbered, &process->modules)
        has_imports |= recording->modules.items[numbered->module].imports.definitions.count > 0;
    vector_for_each (numbered, &process->modules) {
        const struct traced_module *module = &recording->modules.items[numbered->module];
        if (!has_imports || numbered->first_number < identities->count || numbered->first_number >> EVENT_FUNCTION_BITS)
            continue;
        while (identities->count < numbered->first_number)
            vector_push(identities, 0);
        for (uint32_t i = 0; i < module->function_count; i++)
            vector_push(identities, identity_of(recording, &recording->functions.items[module->first_function + i]));
    }
}
