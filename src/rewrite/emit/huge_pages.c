/* Adds the start-up code of --huge-pages, --huge-heap and the prefault pass (runtime/huge_pages), which runs before the
 * file's own, and fills in its configuration. */
#include "runtime/abi/huge_pages.h"
#include "base/embed.h"
#include "binary/elf/early_resolver.h"
#include "rewrite/emit/emitter.h"

#include <string.h>

EMBED_FILE(starter_file, GUEST_FOLDER "/huge_pages.elf")

/* Finds what runs first: a program's entry point, or a library's DT_INIT function. Sets `old` to its address, which
 * is zero if there is none, and returns the field of the extension that replaces it. */
static uint64_t *start_of(const struct image *image, struct extension *extension, uint64_t *old)
{
    bool is_program = image->header.e_entry &&
                      (image->header.e_type == ET_EXEC || (image_dynamic_value(image, DT_FLAGS_1) & DF_1_PIE) ||
                       (image_interpreter(image) && !image_dynamic_value(image, DT_SONAME)));
    *old = is_program ? image->header.e_entry : image_dynamic_value(image, DT_INIT);
    return is_program ? &extension->entry : &extension->initializer;
}

bool can_run_startup_code(const struct image *image)
{
    uint64_t old;
    start_of(image, &(struct extension){0}, &old);
    return old;
}

bool needs_startup_code(const struct plan *plan)
{
    return plan->prefaults || plan->has_huge_pages || has_heap_hooks(&plan->heap_hooks);
}

struct error *open_huge_page_starter(struct emitter *emitter)
{
    emitter->runtime.memory_size = has_heap_hooks(&emitter->plan->heap_hooks) ? HUGE_HEAP_MEMORY_SIZE : 0;
    return open_guest(starter_file(), &emitter->runtime);
}

static int64_t distance_from_config(const struct emitter *emitter, uint64_t address)
{
    return address ? (int64_t)(address - emitter->runtime.config) : 0;
}

/* The loader rounds both ends of the RELRO segment down to a page. */
static void configure_relro(const struct emitter *emitter, struct huge_pages_config *config)
{
    const Elf64_Phdr *relro = image_segment(emitter->program->image, PT_GNU_RELRO);
    uint64_t relro_start = relro ? relro->p_vaddr / PAGE_BYTES * PAGE_BYTES : 0;
    config->relro = distance_from_config(emitter, relro_start);
    config->relro_size = relro ? (relro->p_vaddr + relro->p_memsz) / PAGE_BYTES * PAGE_BYTES - relro_start : 0;
}

static void configure_heap_hooks(const struct emitter *emitter, struct huge_pages_config *config)
{
    config->memory = distance_from_config(emitter, emitter->runtime.memory);
    config->dynamic = distance_from_config(emitter, image_segment(emitter->program->image, PT_DYNAMIC)->p_vaddr);
    for (size_t hook = 0; hook < HOOK_COUNT; hook++)
        config->got_slots[hook] = distance_from_config(emitter, emitter->plan->heap_hooks.got_slots[hook]);
}

static void configure_prefault(struct emitter *emitter, struct huge_pages_config *config)
{
    struct packed_relocations packed = pack_relocations(emitter->program->image);
    buffer_align(&emitter->data, sizeof *packed.bitmaps.items);
    size_t start = emitter->data.count;
    buffer_append(&emitter->data, packed.bitmaps.items, packed.bitmaps.count * sizeof *packed.bitmaps.items);
    buffer_append(&emitter->data, packed.addends.items, packed.count * sizeof *packed.addends.items);
    add_data_section(emitter, ".graft.relocations", start, sizeof *packed.bitmaps.items);
    config->first_word = (int64_t)(packed.first_word - emitter->runtime.config);
    config->bitmaps = distance_from_config(emitter, emitter->data_address + start);
    config->bitmap_count = packed.bitmaps.count;
    emitter->extension.early_resolver = emitter->runtime.prefaulter;
    emitter->extension.early_relocations = packed.count;
    vector_deinit(&packed.bitmaps);
    vector_deinit(&packed.addends);
}

void configure_huge_pages(struct emitter *emitter)
{
    const struct placed_runtime *runtime = &emitter->runtime;
    uint64_t old;
    uint64_t *start = start_of(emitter->program->image, &emitter->extension, &old);
    if (emitter->plan->has_huge_pages || has_heap_hooks(&emitter->plan->heap_hooks))
        *start = start == &emitter->extension.entry ? runtime->program_starter : runtime->library_starter;
    struct huge_pages_config config = {.next = distance_from_config(emitter, old),
                                       .base = -(int64_t)runtime->config,
                                       .code = distance_from_config(emitter, emitter->code_address),
                                       .code_size = emitter->huge_size};
    configure_relro(emitter, &config);
    if (emitter->plan->prefaults)
        configure_prefault(emitter, &config);
    if (has_heap_hooks(&emitter->plan->heap_hooks))
        configure_heap_hooks(emitter, &config);
    memcpy(emitter->code.items + (runtime->config - emitter->code_address), &config, sizeof config);
}
