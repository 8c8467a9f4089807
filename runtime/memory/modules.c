/* Keeps the list of the process's modules, and finds a run's description in their tables. */
#include "memory.h"

#include "unwind/readable.h"

#include <cpuid.h>

enum {
    MAX_MODULES = 1 << 16
};

const enum recording_kind runtime_kind = RECORDING_MEMORY;

static bool has_rdtscp(void)
{
    const uint32_t extended_features = 0x80000001;
    const uint32_t rdtscp_bit = 1 << 27;
    uint32_t words[4];
    __cpuid(extended_features, words[0], words[1], words[2], words[3]);
    return words[3] & rdtscp_bit;
}

/* Adds this module to the list. The first module to start in a forked child also notes the inherited ones in the
 * child's file. */
void note_module(struct hub *hub)
{
    hub->has_rdtscp = hub->has_rdtscp || has_rdtscp();
    if (!hub->inherited)
        hub->inherited = map_memory(sizeof(struct module_list) + MAX_MODULES * sizeof(struct known_module));
    prepare_regions(hub);
    struct module_list *list = hub->inherited;
    struct known_module own = {graft_config.key, (uint64_t)config_place(graft_config.module),
                               (uint32_t)graft_config.first_number, (uint32_t)graft_config.run_count, &graft_config};
    bool is_listed = false;
    bool is_first = !hub->module_count;
    for (uint32_t i = 0; list && i < list->count; i++) {
        const struct known_module *module = &list->modules[i];
        if (is_first &&
            !add_process_note(module_state(),
                              (struct process_note){NOTE_MODULE, .key = module->key, .start = module->start}, NULL))
            hub->module_count++;
        is_listed = module->key == own.key ? module->start == own.start : is_listed;
    }
    if (list && !is_listed && list->count < MAX_MODULES) {
        list->modules[list->count] = own;
        __atomic_store_n(&list->count, list->count + 1, __ATOMIC_RELEASE);
    }
    module_gate()->module_count = hub->module_count + 1;
}

/* Whether a module is still loaded. That takes a system call, so the finder remembers the answer for the first 64. */
static bool is_still_loaded(struct run_finder *finder, uint32_t index, const struct known_module *module)
{
    uint64_t bit = index < 64 ? UINT64_C(1) << index : 0;
    if (!(finder->loaded & bit) &&
        !(page_is_readable((uint64_t)&module->config->key) && module->config->key == module->key))
        return false;
    finder->loaded |= bit;
    return true;
}

bool retire_all_modules(void)
{
    const struct module_list *list = process_hub()->inherited;
    struct run_finder finder = {0};
    bool are_retired = true;
    for (uint32_t i = 0; list && i < __atomic_load_n(&list->count, __ATOMIC_ACQUIRE); i++)
        if (is_still_loaded(&finder, i, &list->modules[i]))
            are_retired &= retire_probes(list->modules[i].config);
    return are_retired;
}

const struct trace_run *find_run(struct run_finder *finder, uint32_t number)
{
    const struct known_module *module = finder->module;
    if (module && number - module->first_number < module->run_count)
        return finder->runs ? &finder->runs[number - module->first_number] : NULL;
    const struct module_list *list = process_hub()->inherited;
    for (uint32_t i = list ? __atomic_load_n(&list->count, __ATOMIC_ACQUIRE) : 0; i-- > 0;) {
        module = &list->modules[i];
        if (number - module->first_number >= module->run_count)
            continue;
        const char *config = (const char *)module->config;
        bool is_there = is_still_loaded(finder, i, module) && module->config->runs;
        *finder = (struct run_finder){module, is_there ? (const void *)(config + module->config->runs) : NULL,
                                      is_there ? (const void *)(config + module->config->steps) : NULL, finder->loaded};
        return find_run(finder, number);
    }
    return NULL;
}
