/* Decides at start-up whether --huge-heap can help this process, and if so points the GOT slots at the hooks. */
#include "huge_pages.h"
#include "loaded.h"

extern const int32_t hook_distances[HOOK_COUNT] __attribute__((visibility("hidden")));

/* Under strict accounting, spare address space counts against a limit for the whole system. */
static bool system_overcommits(void)
{
    char text[4];
    system_read_file("/proc/sys/vm/overcommit_memory", text, sizeof text);
    return text[0] != '2';
}

/* A file that dlmopen has loaded is on another list, and has another libc. */
static bool is_listed(const struct loaded_file *file)
{
    while (file && (uint64_t)file->dynamic != configured_address(graft_config.dynamic))
        file = file->next;
    return file;
}

/* The definition that an import is certain to be bound to, or NULL. It must be the only one, since which of several is
 * bound depends on symbol versions and on how the files were loaded. The loader's own do not count: an old one has a
 * small malloc for its start. */
static void *certain_definition(const struct loaded_file *files, const struct loaded_file *loader, const char *name)
{
    struct definition first = find_definition(files, name);
    const struct loaded_file *other = first.file ? find_definition(first.file->next, name).file : NULL;
    if (other && other == loader)
        other = find_definition(loader->next, name).file;
    return other ? NULL : first.address;
}

/* Fails unless the process uses glibc's own allocator. Valgrind replaces that, and mremap too, without defining their
 * names, so it is known by a function of its own. */
static bool find_functions(const struct loaded_file *files, struct heap_state *state)
{
    const struct loaded_file *libc = find_definition(files, "gnu_get_libc_version").file;
    if (!libc || find_definition(files, "malloc").file != libc || find_definition(files, "_vgnU_freeres").file)
        return false;
    const struct loaded_file *loader = find_definition(files, "_rtld_global").file;
    for (uint32_t hook = 0; hook < HOOK_COUNT; hook++) {
        bool is_needed = graft_config.got_slots[hook] || hook < HOOK_FIRST_WATCHER;
        state->real[hook] = is_needed ? certain_definition(files, loader, huge_heap_imports[hook]) : NULL;
        if (graft_config.got_slots[hook] && !state->real[hook] && hook != HOOK_NEW && hook != HOOK_NEW_ARRAY)
            return false;
    }
    state->break_variable = find_definition(files, "__curbrk").address;
    state->mallopt = find_definition(libc, "mallopt").address;
    state->malloc_trim = find_definition(libc, "malloc_trim").address;
    state->gives_malloc_blocks = 1 << HOOK_MALLOC | 1 << HOOK_CALLOC | 1 << HOOK_REALLOC;
    /* The C++ libraries' `new` is malloc. A program's own may be anything. */
    const struct loaded_file *library = find_definition(files, "_ZSt15get_new_handlerv").file;
    if (library && find_definition(files, "_Znwm").file == library && find_definition(files, "_Znam").file == library)
        state->gives_malloc_blocks |= 1 << HOOK_NEW | 1 << HOOK_NEW_ARRAY;
    return state->break_variable && state->mallopt && state->malloc_trim && state->real[HOOK_MMAP];
}

static bool protect_relro(int32_t protection)
{
    return !graft_config.relro_size ||
           SYSTEM_CALL(__NR_mprotect, configured_address(graft_config.relro), graft_config.relro_size, protection) == 0;
}

void install_heap_hooks(void)
{
    if (!graft_config.memory || !process_allows_huge_pages() || has_memory_limit() || !system_has_huge_pages() ||
        !system_overcommits())
        return;
    struct heap_state *state = heap_state();
    const struct loaded_file *files = first_loaded_file();
    if (state->heap_start || !is_listed(files) || !find_functions(files, state))
        return;
    state->heap_start = align_up((uint64_t)SYSTEM_CALL(__NR_brk, 0), SMALL_PAGE_BYTES);
    if (SYSTEM_CALL(__NR_mprotect, state, SMALL_PAGE_BYTES, PROT_READ) != 0 || !protect_relro(PROT_READ | PROT_WRITE))
        return;
    for (uint32_t hook = 0; hook < HOOK_COUNT; hook++)
        if (graft_config.got_slots[hook] && state->real[hook])
            *(uint64_t *)configured_address(graft_config.got_slots[hook]) =
                (uint64_t)hook_distances + (uint64_t)(int64_t)hook_distances[hook];
    protect_relro(PROT_READ);
}
