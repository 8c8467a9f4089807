/* A GOT slot may be hooked only if code does nothing but branch through it. Code that loads the slot has the function's
 * address as a value, and might compare that with another file's. */
#include "rewrite/plan/heap_hooks.h"

#include <string.h>

bool needs_glibc(const struct image *image)
{
    vector_for_each (entry, &image->dynamic)
        if (entry->d_tag == DT_NEEDED && strcmp(image_dynamic_string(image, entry->d_un.d_val), "libc.so.6") == 0)
            return true;
    return false;
}

/* A slot for lazy binding leads into the PLT at first, so no linker uses it for a function's address. */
static bool is_only_for_plt(const struct program *program, uint64_t got_slot)
{
    struct cursor word = image_cursor(program->image, got_slot);
    uint64_t first_value = cursor_u64(&word);
    return first_value && program_code_at(program, first_value).size;
}

static void drop_loaded_slots(const struct program *program, struct heap_hooks *hooks)
{
    vector_for_each (function, &program->functions) {
        struct instruction_walk walk;
        instruction_walk_init(program, function, &walk);
        for (struct x86_outline outline; next_instruction(&walk, &outline);) {
            if (outline.flow != X86_NEXT || !x86_has_rip_operand(&outline))
                continue;
            for (size_t hook = 0; hook < HOOK_COUNT; hook++)
                hooks->got_slots[hook] = hooks->got_slots[hook] == outline.target ? 0 : hooks->got_slots[hook];
        }
    }
}

static uint32_t hook_of(const struct program *program, const struct relocation *relocation)
{
    if (relocation->kind != RELOCATION_IMPORT || relocation->target)
        return HOOK_COUNT;
    const char *name = import_name(program->image, relocation);
    uint32_t hook = 0;
    while (hook < HOOK_COUNT && strcmp(name, huge_heap_imports[hook]) != 0)
        hook++;
    return hook;
}

/* An import may have one slot for the PLT and another for its address. The first is the better one. */
static void list_slots(const struct program *program, struct heap_hooks *hooks)
{
    bool may_be_loaded = false;
    vector_for_each (relocation, &program->relocations) {
        uint32_t hook = hook_of(program, relocation);
        if (hook < HOOK_COUNT && (!hooks->got_slots[hook] || is_only_for_plt(program, relocation->address)))
            hooks->got_slots[hook] = relocation->address;
    }
    for (size_t hook = 0; hook < HOOK_COUNT; hook++)
        may_be_loaded |= hooks->got_slots[hook] && !is_only_for_plt(program, hooks->got_slots[hook]);
    if (may_be_loaded)
        drop_loaded_slots(program, hooks);
}

bool has_heap_hooks(const struct heap_hooks *hooks)
{
    for (size_t hook = 0; hook < HOOK_FIRST_WATCHER; hook++)
        if (hooks->got_slots[hook])
            return true;
    return false;
}

const char *find_heap_hooks(const struct program *program, struct heap_hooks *hooks)
{
    *hooks = (struct heap_hooks){0};
    if (!needs_glibc(program->image))
        return "it is not linked dynamically with glibc";
    list_slots(program, hooks);
    if (has_heap_hooks(hooks))
        return NULL;
    *hooks = (struct heap_hooks){0};
    return "it has no call to the C library's malloc, new or mmap that can be hooked";
}
