/* Makes the owners of data, and counts their misses. */
#include "report/simulate/data_owners.h"

#include "base/memory.h"

#include <string.h>
#include <xxhash.h>

static struct data_owner *add_owner(struct data_owners *owners, struct data_owner owner)
{
    vector_push(&owners->all, allocate(1, sizeof owner));
    **vector_last(&owners->all) = owner;
    return *vector_last(&owners->all);
}

void data_owners_init(struct data_owners *owners)
{
    static const char *const names[OTHER_OWNERS] = {[OTHER_UNKNOWN] = "(unknown)",
                                                    [OTHER_ALLOCATOR] = "(allocator)",
                                                    [OTHER_THREAD_LOCAL] = "(thread-local storage)",
                                                    [OTHER_LOADED_FILE] = "(loaded files)",
                                                    [OTHER_CODE] = "(instructions)"};
    *owners = (struct data_owners){0};
    for (size_t i = 0; i < OTHER_OWNERS; i++)
        add_owner(owners, (struct data_owner){.kind = DATA_OTHER, .name = names[i]});
}

void data_owners_deinit(struct data_owners *owners)
{
    vector_for_each (owner, &owners->all) {
        vector_deinit(&(*owner)->fields);
        map_deinit(&(*owner)->field_numbers);
        free(*owner);
    }
    map_for_each (bucket, &owners->module_data) {
        module_data_deinit((struct module_data *)bucket->value);
        free((struct module_data *)bucket->value);
    }
    vector_deinit(&owners->all);
    map_deinit(&owners->variables);
    map_deinit(&owners->calls);
    map_deinit(&owners->sites);
    map_deinit(&owners->containers);
    map_deinit(&owners->module_data);
}

const struct module_data *data_of_module(struct data_owners *owners, const struct memory_module *module)
{
    uint64_t *known = map_at(&owners->module_data, (uintptr_t)module);
    if (!*known) {
        struct module_data *data = allocate(1, sizeof *data);
        owners->modules_without_data += !module_data_read(module->code.data, data);
        *known = (uintptr_t)data;
    }
    return (const struct module_data *)*known;
}

struct data_owner *owner_of_variable(struct data_owners *owners, struct memory_module *module,
                                     const struct data_variable *variable)
{
    uint64_t *known = map_at(&owners->variables, (uintptr_t)variable);
    if (!*known)
        *known = (uintptr_t)add_owner(owners, (struct data_owner){.kind = DATA_GLOBAL,
                                                                  .name = variable->name,
                                                                  .module = module,
                                                                  .data = data_of_module(owners, module),
                                                                  .address = variable->address,
                                                                  .type = variable->type,
                                                                  .size = variable->size});
    return (struct data_owner *)*known;
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

/* The compiler may copy a call, as when it inlines the function around it. The copies are one site. */
static struct data_owner *add_call(struct data_owners *owners, struct memory_module *module, uint64_t address)
{
    const struct module_data *data = data_of_module(owners, module);
    const struct data_site *site = vector_floor(&data->sites, address);
    struct data_owner owner = {.kind = DATA_HEAP, .module = module, .data = data, .address = address};
    if (!site || site->address != address) {
        const struct function_range *range = traced_code_function_at(&module->code, address);
        owner.is_in_library = range && is_cxx_library_symbol(range->name);
        return add_owner(owners, owner);
    }
    owner.is_in_library = is_system_header(site->file) || is_cxx_library_symbol(site->function);
    owner.site = site;
    owner.name = *site->function ? site->function : NULL;
    owner.type = site->type;
    uint64_t hash = hash_text(site->file, hash_text(site->function, module->code.key + site->line));
    if (site->type != NO_TYPE)
        hash = hash_text(data->types.items[site->type - 1].name, hash);
    uint64_t *known = map_at(&owners->sites, hash >> 1);
    if (!*known)
        *known = (uintptr_t)add_owner(owners, owner);
    return (struct data_owner *)*known;
}

struct data_owner *owner_of_call(struct data_owners *owners, struct memory_module *module, uint32_t place)
{
    uint64_t *known = map_at(&owners->calls, module ? (module->code.key + place) % INT64_MAX : 0);
    if (!*known)
        *known =
            (uintptr_t)(module ? add_call(owners, module, module->code.base + place)
                               : add_owner(owners, (struct data_owner){.kind = DATA_HEAP, .name = "(unknown caller)"}));
    return (struct data_owner *)*known;
}

struct data_owner *owner_of_container(struct data_owners *owners, const struct data_owner *call,
                                      const struct data_owner *library)
{
    const char *type = library->type == NO_TYPE ? "" : library->data->types.items[library->type - 1].name;
    uint64_t *known = map_at(&owners->containers, hash_text(type, (uintptr_t)call) >> 1);
    if (!*known)
        *known = (uintptr_t)add_owner(owners, (struct data_owner){.kind = DATA_HEAP,
                                                                  .name = call->name,
                                                                  .module = call->module,
                                                                  .data = library->data,
                                                                  .address = call->address,
                                                                  .site = call->site,
                                                                  .type = library->type});
    return (struct data_owner *)*known;
}

struct data_owner *add_stack_owner(struct data_owners *owners, struct trace_thread thread)
{
    return add_owner(owners, (struct data_owner){.kind = DATA_STACK, .thread = thread});
}

void count_miss(const struct extent *extent, uint64_t address, const struct miss *miss)
{
    struct data_owner *owner = extent->owner;
    miss_counts_add(&owner->counts, miss);
    if (!extent->has_fields)
        return;
    uint64_t offset = find_field(owner->data, owner->type, address - extent->origin, NULL);
    uint64_t *number = map_at(&owner->field_numbers, offset);
    if (!*number) {
        vector_push(&owner->fields, (struct field_misses){offset});
        *number = owner->fields.count;
    }
    miss_counts_add(&owner->fields.items[*number - 1].counts, miss);
}
