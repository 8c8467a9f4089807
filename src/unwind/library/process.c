/* The unwinder's callbacks for this process. Modules are found with glibc's _dl_find_object, which takes no lock, and
 * memory is tested for readability a page at a time. */
#include "unwind/library/process.h"

#include "binary/cfi/search.h"
#include "binary/elf/note_format.h"
#include "unwind/readable.h"
#include "unwind/segments.h"

#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#define MAX_STACK_SIZE (UINT64_C(1) << 30)

/* The TLS model is initial-exec, since any other goes through __tls_get_addr, which may allocate after a dlopen. */
__thread struct known_stack known_stack __attribute__((tls_model("initial-exec")));
static struct unwind_cache cache;

/* An address near the top of this thread's stack. glibc puts a thread's descriptor there. The first thread's descriptor
 * lies elsewhere, but the kernel puts the bytes of AT_RANDOM at the top of its stack. */
static uint64_t top_of_own_stack(uint64_t address)
{
    uint64_t descriptor = (uint64_t)__builtin_thread_pointer();
    bool is_first_thread = address > descriptor || gettid() == getpid();
    return is_first_thread ? getauxval(AT_RANDOM) : descriptor;
}

/* Extends the known stack down to `page`, if all pages in between can be read. Only the thread's own stack is
 * remembered, since any other memory may be unmapped before the next walk. A signal handler may run between the stores,
 * so they are ordered to keep the range valid at each point. */
static void extend_known_stack(uint64_t page)
{
    if (page < known_stack.floor || page + PAGE_BYTES <= (uint64_t)__builtin_frame_address(0))
        return;
    uint64_t top = known_stack.end ? known_stack.end : align_up(top_of_own_stack(page), PAGE_BYTES);
    uint64_t known = known_stack.end ? known_stack.start : top;
    if (page >= known || known - page > MAX_STACK_SIZE)
        return;
    for (uint64_t next = page; next < known; next += PAGE_BYTES) {
        if (!page_is_readable(next)) {
            known_stack.floor = next;
            return;
        }
    }
    known_stack.start = page;
    __atomic_signal_fence(__ATOMIC_RELEASE);
    known_stack.end = top;
}

static bool open_window(const struct unwind_space *space, uint64_t address, struct unwind_window *window)
{
    (void)space;
    uint64_t page = address / PAGE_BYTES * PAGE_BYTES;
    extend_known_stack(page);
    struct unwind_window known = known_window();
    if (address >= known.start && address < known.end)
        *window = known;
    else if (page_is_readable(page))
        *window = (struct unwind_window){page, page + PAGE_BYTES, 0};
    else
        return false;
    return true;
}

struct span loaded_build_id(const struct dl_find_object *object)
{
    const Elf64_Ehdr *header = object->dlfo_map_start;
    bool is_elf = (uint64_t)header % PAGE_BYTES == 0 && __builtin_memcmp(header->e_ident, ELFMAG, SELFMAG) == 0;
    const Elf64_Phdr *segments = is_elf ? loaded_segments(header) : NULL;
    struct span id = {0};
    for (size_t i = 0; segments && !id.size && i < header->e_phnum; i++) {
        uint64_t notes = object->dlfo_link_map->l_addr + segments[i].p_vaddr;
        if (segments[i].p_type == PT_NOTE && segments[i].p_align <= 4)
            id = notes_find((struct span){(const uint8_t *)notes, segments[i].p_filesz, notes}, 4, ELF_NOTE_GNU,
                            NT_GNU_BUILD_ID);
    }
    return id;
}

/* Identifies a module by a hash of its build ID and address. Nothing less will do, since the loader may give a new
 * library the address and even the link map of an old one. */
static uint32_t identify_module(const struct unwind_space *space, uint64_t address)
{
    (void)space;
    struct dl_find_object object;
    if (_dl_find_object((void *)address, &object) != 0)
        return 0;
    struct cursor id = cursor_over(loaded_build_id(&object));
    if (id.span.size < sizeof(uint64_t))
        return 0;
    uint64_t hash = cursor_u64(&id) ^ (uint64_t)id.span.bytes;
    hash = random_next(&hash) ^ cursor_u64(&id);
    return (uint32_t)random_next(&hash) | UINT32_C(1) << 31;
}

static const struct link_map *link_map_at(uint64_t address)
{
    struct dl_find_object object;
    return _dl_find_object((void *)address, &object) == 0 ? object.dlfo_link_map : NULL;
}

/* Whether the module was loaded with the program, and so is never unloaded. dlopen adds to the end of the loader's
 * list, so that holds for all modules up to the loader itself. */
static bool is_permanent(const struct link_map *module)
{
    const struct link_map *program = link_map_at(getauxval(AT_ENTRY));
    const struct link_map *loader = link_map_at(getauxval(AT_BASE));
    const struct link_map *other = program;
    while (loader && other && other != loader && other != module)
        other = other->l_next;
    return other == module;
}

/* Searches the program's segments for .eh_frame, once. A static program may have no PT_GNU_EH_FRAME that leads to
 * it. */
static uint64_t locate_program_table(uint64_t bias)
{
    static uint64_t found; /* one more than the address; zero before the search */
    const Elf64_Phdr *segments = (const Elf64_Phdr *)getauxval(AT_PHDR);
    uint64_t known = __atomic_load_n(&found, __ATOMIC_RELAXED);
    if (known)
        return known - 1;
    struct cfi_location table = {0};
    for (size_t i = getauxval(AT_PHNUM); i-- > 0;) {
        uint64_t start = bias + segments[i].p_vaddr;
        cfi_locate_in_segment(&table, &segments[i], (struct span){(const uint8_t *)start, segments[i].p_filesz, start});
    }
    __atomic_store_n(&found, table.section + 1, __ATOMIC_RELAXED);
    return table.section;
}

/* As libgcc does, this trusts the tables of what the loader has loaded. */
static bool describe_module(const struct unwind_space *space, uint64_t address, struct unwind_module *module)
{
    (void)space;
    struct dl_find_object object;
    if (_dl_find_object((void *)address, &object) != 0)
        return false;
    *module = (struct unwind_module){.memory = {(const uint8_t *)PAGE_BYTES, INT64_MAX, PAGE_BYTES},
                                     .table.header = (uint64_t)object.dlfo_eh_frame,
                                     .is_permanent = is_permanent(object.dlfo_link_map)};
    const struct link_map *program = module->table.header ? NULL : link_map_at(getauxval(AT_ENTRY));
    if (program && program == object.dlfo_link_map)
        module->table.section = locate_program_table(program->l_addr);
    return true;
}

const struct unwind_space this_process = {&cache, identify_module, describe_module, open_window};
