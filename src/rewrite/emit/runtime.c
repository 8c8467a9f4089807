/* Copies the runtime into the output, and fills in its configuration (runtime/abi/config.h). Each kind of recording
 * has its own runtime: a small position-independent ELF file without relocations, which is embedded in Graft. */
#include "base/embed.h"
#include "base/memory.h"
#include "binary/elf/symbols.h"
#include "recording/format.h"
#include "rewrite/emit/binding.h"
#include "rewrite/emit/emitter.h"
#include "runtime/abi/config.h"

#include <string.h>

EMBED_FILE(counts_runtime, GUEST_FOLDER "/counts.elf")
EMBED_FILE(calls_runtime, GUEST_FOLDER "/calls.elf")
EMBED_FILE(memory_runtime, GUEST_FOLDER "/memory.elf")

static struct span runtime_file(enum recording_kind kind)
{
    if (kind == RECORDING_COUNTS)
        return counts_runtime();
    return kind == RECORDING_CALLS ? calls_runtime() : memory_runtime();
}

static uint64_t planned_counter_file_size(const struct plan_runtime *planned)
{
    uint64_t usual_entries = planned->site_count * sizeof(struct usual_target) / sizeof(struct target_entry);
    return counter_file_size(planned->counter_count, usual_entries + planned->target_capacity);
}

struct error *open_guest(struct span file, struct placed_runtime *runtime)
{
    TRY(image_open_memory("the runtime", file, &runtime->image));
    runtime->code = image_section_bytes(&runtime->image, image_section(&runtime->image, ".text"));
    return NULL;
}

struct error *open_runtime(struct emitter *emitter)
{
    const struct plan_runtime *planned = &emitter->plan->runtime;
    struct placed_runtime *runtime = &emitter->runtime;
    if (!planned->kind)
        return needs_startup_code(emitter->plan) ? open_huge_page_starter(emitter) : NULL;
    TRY(open_guest(runtime_file(planned->kind), runtime));
    runtime->memory_size = RUNTIME_COUNTER_FILE_OFFSET +
                           (planned->kind == RECORDING_MEMORY ? RUNTIME_SINK_SIZE : planned_counter_file_size(planned));
    return NULL;
}

void place_runtime(struct emitter *emitter, uint64_t address)
{
    struct placed_runtime *runtime = &emitter->runtime;
    const struct {
        const char *name;
        uint64_t *address;
    } wanted[] = {{"graft_config", &runtime->config},
                  {"graft_start", &runtime->helpers[HELPER_START]},
                  {"graft_start_program", &runtime->program_starter},
                  {"graft_start_library", &runtime->library_starter},
                  {"graft_prefault", &runtime->prefaulter},
                  {"graft_trace_event", &runtime->helpers[HELPER_EVENT]},
                  {"graft_trace_resume", &runtime->helpers[HELPER_RESUME]},
                  {"graft_trace_tail_call", &runtime->helpers[HELPER_TAIL_CALL]},
                  {"graft_trace_return", &runtime->helpers[HELPER_RETURN]},
                  {"graft_trace_values", &runtime->helpers[HELPER_VALUES]},
                  {"graft_before_system_call", &runtime->helpers[HELPER_SANDBOX]},
                  {"graft_report_target", &runtime->helpers[HELPER_REPORT_TARGET]},
                  {"graft_translate_target", &runtime->helpers[HELPER_TRANSLATE_TARGET]}};
    runtime->shift = address - runtime->code.address;
    memcpy(emitter->code.items + (address - emitter->code_address), runtime->code.bytes, runtime->code.size);

    symbol_vector symbols = {0};
    image_read_symbols(&runtime->image, &symbols);
    vector_for_each (symbol, &symbols) {
        for (size_t i = 0; i < COUNT_OF(wanted); i++)
            if (strcmp(symbol->name, wanted[i].name) == 0)
                *wanted[i].address = symbol->address + runtime->shift;
        if (symbol_is_function(symbol))
            vector_push(&emitter->extension.symbols,
                        (struct new_symbol){
                            symbol->address + runtime->shift, symbol->size,
                            text_format("%s%s", strncmp(symbol->name, "graft_", 6) ? "graft_" : "", symbol->name)});
    }
    vector_deinit(&symbols);
}

/* Appends the hash table by which the runtime finds the landing for an original address. Returns its number of
 * buckets. */
static uint64_t write_landings(struct emitter *emitter)
{
    const struct plan *plan = emitter->plan;
    uint64_t base = emitter->program->image->base;
    uint64_t count = 0;
    uint64_t capacity = 1;
    vector_for_each (function, &plan->functions)
        count += function->landings.count;
    while (capacity <= 2 * count)
        capacity *= 2;
    struct landing_entry *table = allocate(capacity, sizeof *table);
    vector_for_each (function, &plan->functions) {
        uint32_t i = (uint32_t)(function - plan->functions.items);
        vector_for_each (landing, &function->landings) {
            struct landing_entry entry = {(uint32_t)(landing->address - base),
                                          (uint32_t)(block_address(emitter, i, landing->block) - base)};
            uint64_t index = landing_home(entry.original);
            while (table[index & (capacity - 1)].original)
                index++;
            table[index & (capacity - 1)] = entry;
        }
    }
    buffer_append(&emitter->data, table, capacity * sizeof *table);
    free(table);
    return capacity;
}

/* The runtime has no relocations, so its configuration gives each place as a distance from itself. */
static int64_t from_config(const struct emitter *emitter, uint64_t address)
{
    return (int64_t)(address - emitter->runtime.config);
}

static int64_t data_end_from_config(const struct emitter *emitter)
{
    return from_config(emitter, emitter->data_address + emitter->data.count);
}

static void configure_memory(struct emitter *emitter, struct runtime_config *config)
{
    const struct plan_runtime *planned = &emitter->plan->runtime;
    config->runs = planned->runs.count ? data_end_from_config(emitter) : 0;
    buffer_append(&emitter->data, planned->runs.items, planned->runs.count);
    config->steps = data_end_from_config(emitter);
    buffer_append(&emitter->data, planned->steps.items, planned->steps.count);
    config->first_number = planned->first_number;
    config->run_count = planned->run_count;
    config->skip = planned->memory.skip;
    config->limit = planned->memory.limit;
    config->max_size = planned->memory.max_size;
    config->has_pages = planned->memory.has_pages;
    config->copies = from_config(emitter, emitter->code_address);
    config->copies_size = emitter->runtime.code.address + emitter->runtime.shift - emitter->code_address;
}

void configure_runtime(struct emitter *emitter)
{
    const struct plan_runtime *planned = &emitter->plan->runtime;
    const struct image *image = emitter->program->image;
    uint64_t usual =
        emitter->runtime.memory + RUNTIME_COUNTER_FILE_OFFSET + counter_file_targets_offset(planned->counter_count);
    struct runtime_config config = {
        .module = from_config(emitter, image->base),
        .has_regions = planned->has_regions,
        .module_size = image->end - image->base,
        .usual_targets = from_config(emitter, usual),
        .targets = from_config(emitter, usual + planned->site_count * sizeof(struct usual_target)),
        .target_mask = planned->target_capacity - 1,
        .is_exact = planned->is_exact,
        .memory = from_config(emitter, emitter->runtime.memory),
        .description_size = planned->description.count,
        .key = planned->key,
        .function_count = planned->kind == RECORDING_CALLS ? emitter->plan->functions.count : 0,
        .counter_file_size = planned_counter_file_size(planned),
        .is_private = planned->is_private,
        .calls = planned->calls,
    };
    buffer_align(&emitter->data, 8);
    size_t start = emitter->data.count;
    config.identities = planned->identities.count ? data_end_from_config(emitter) : 0;
    buffer_append(&emitter->data, planned->identities.items, planned->identities.count * sizeof(uint64_t));
    config.landings = data_end_from_config(emitter);
    config.landing_mask = write_landings(emitter) - 1;
    configure_memory(emitter, &config);
    buffer_align(&emitter->data, 8);
    config.prototypes = planned->prototypes.count ? data_end_from_config(emitter) : 0;
    buffer_append(&emitter->data, planned->prototypes.items, planned->prototypes.count);
    config.folder = data_end_from_config(emitter);
    buffer_extend(&emitter->data, planned->will_be_bound ? BOUND_PATH_SIZE : 1);
    config.loss_pipe = data_end_from_config(emitter);
    buffer_extend(&emitter->data, planned->will_be_bound ? BOUND_PATH_SIZE : 1);
    config.description = data_end_from_config(emitter);
    buffer_append(&emitter->data, planned->description.items, planned->description.count);
    add_data_section(emitter, ".graft.runtime", start, 8);
    memcpy(emitter->code.items + (emitter->runtime.config - emitter->code_address), &config, sizeof config);
}
