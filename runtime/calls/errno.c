/* Finds errno without calling the C library. It lies at the same distance from each thread's FS base, and the few
 * instructions of __errno_location tell which. That function is in a traced module, or else it is looked up in the
 * dynamic symbols of the C library that the process has loaded. */
#include "values.h"

#include "base/cursor.h"
#include "unwind/segments.h"

#define ERRNO_FUNCTION "__errno_location"

/* Steps over these bytes, if they come next. */
#define TAKE(cursor, bytes) take_bytes(cursor, bytes, sizeof bytes - 1)

static bool take_bytes(struct cursor *cursor, const char *bytes, size_t size)
{
    bool are_next =
        cursor_remaining(cursor) >= size && __builtin_memcmp(cursor->span.bytes + cursor->offset, bytes, size) == 0;
    cursor->offset += are_next ? size : 0;
    return are_next;
}

/* Follows the function to its `ret`, and returns errno's distance from the FS base; zero if the code has another form.
 *
 *     glibc, shared:  mov slot(%rip), %rax;   add %fs:0, %rax
 *     glibc, static:  mov $distance, %rax;    add %fs:0, %rax
 *     musl:           mov %fs:0, %rax;        add $distance, %rax */
static int64_t decode_distance(const struct errno_function *function)
{
    struct cursor code = cursor_over((struct span){function->code, sizeof function->code, function->address});
    int64_t distance = 0;
    bool has_base = false;
    TAKE(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
    while (!TAKE(&code, "\xc3")) {
        if (TAKE(&code, "\x64\x48\x03\x04\x25\0\0\0\0") || TAKE(&code, "\x64\x48\x8b\x04\x25\0\0\0\0")) {
            has_base = true;
        } else if (TAKE(&code, "\x48\x8b\x05")) {
            int32_t relative = (int32_t)cursor_u32(&code);
            uint64_t slot = cursor_address(&code) + (uint64_t)(int64_t)relative;
            distance = can_peek(slot) ? *(const int64_t *)slot : 0;
        } else if (TAKE(&code, "\x48\xc7\xc0") || TAKE(&code, "\x48\x05") || TAKE(&code, "\x48\x8d\x80")) {
            distance = (int32_t)cursor_u32(&code);
        } else if (TAKE(&code, "\x48\x83\xc0")) {
            distance = cursor_u8(&code);
        } else {
            return 0;
        }
    }
    return has_base ? distance : 0;
}

static bool starts_with(const char *text, const char *start)
{
    while (*start && *text == *start)
        text++, start++;
    return !*start;
}

struct library_search {
    uint64_t header; /* of the last file that has the name of a C library */
    uint64_t found;  /* the same, once it has turned out to be loaded as code */
};

/* Of several C libraries, the program's own was loaded first, and so lies highest. */
static bool note_library(void *context, const struct mapping *mapping)
{
    struct library_search *search = context;
    const char *name = mapping->path;
    for (const char *letter = name; *letter; letter++)
        name = *letter == '/' ? letter + 1 : name;
    bool is_library = starts_with(name, "libc.so") || starts_with(name, "libc-2.") || starts_with(name, "ld-musl-");
    if (!is_library || !mapping->offset)
        search->header = is_library ? mapping->start : 0;
    if (search->header && mapping->permissions[2] == 'x')
        search->found = search->header;
    return true;
}

/* The table that a dynamic tag names, or NULL. glibc has relocated such entries, and musl has not. */
static const void *dynamic_table(uint64_t base, const Elf64_Dyn *entry, int64_t tag)
{
    for (; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return (const void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < base ? base : 0));
    return NULL;
}

/* Looks ERRNO_FUNCTION up in a GNU hash table, and returns its address or zero. */
static uint64_t look_up(uint64_t base, const Elf64_Dyn *dynamic)
{
    const struct {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
        uint64_t filter[];
    } *table = dynamic_table(base, dynamic, DT_GNU_HASH);
    const Elf64_Sym *symbols = dynamic_table(base, dynamic, DT_SYMTAB);
    const char *names = dynamic_table(base, dynamic, DT_STRTAB);
    if (!table || !symbols || !names || !table->bucket_count)
        return 0;
    uint32_t hash = 5381;
    for (const char *letter = ERRNO_FUNCTION; *letter; letter++)
        hash = hash * 33 + (uint8_t)*letter;
    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_words);
    const uint32_t *chains = buckets + table->bucket_count;
    for (uint32_t i = buckets[hash % table->bucket_count]; i; i = chains[i - table->first_symbol] % 2 ? 0 : i + 1) {
        const char *name = names + symbols[i].st_name;
        if (starts_with(name, ERRNO_FUNCTION) && !name[sizeof ERRNO_FUNCTION - 1])
            return base + symbols[i].st_value;
    }
    return 0;
}

static struct errno_function search_c_library(const struct thread *thread)
{
    struct library_search search = {0};
    take_lock(&module_gate()->lock);
    visit_mappings(module_state(), note_library, &search);
    release_lock(&module_gate()->lock);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)search.found;
    bool is_elf = header && can_peek(search.found) && __builtin_memcmp(header, ELFMAG, SELFMAG) == 0;
    const Elf64_Phdr *segments = is_elf ? loaded_segments(header) : NULL;
    struct errno_function function = {0};
    for (uint32_t i = 0; segments && i < header->e_phnum; i++)
        if (segments[i].p_type == PT_DYNAMIC && can_peek(search.found + segments[i].p_vaddr))
            function.address = look_up(search.found, (const Elf64_Dyn *)(search.found + segments[i].p_vaddr));
    peek(thread, function.address, sizeof function.code, function.code);
    return function;
}

void note_errno_function(struct hub *hub)
{
    const struct prototype_table *table = module_prototypes();
    if (!table || !table->errno_function.address || hub->errno_function.address)
        return;
    hub->errno_function = table->errno_function;
    hub->errno_function.address += (uint64_t)config_place(graft_config.module);
}

const int32_t *find_errno(const struct thread *thread)
{
    struct hub *hub = process_hub();
    take_lock(&hub->lock);
    struct errno_function function = hub->errno_function;
    release_lock(&hub->lock);
    if (!function.address) {
        function = search_c_library(thread);
        take_lock(&hub->lock);
        hub->errno_function = hub->errno_function.address ? hub->errno_function : function;
        release_lock(&hub->lock);
    }
    int64_t distance = decode_distance(&function);
    uint64_t address = thread->real_base + (uint64_t)distance;
    if (!thread->real_base) /* the C library has not set the thread up yet, so ask again */
        return NULL;
    return distance && can_peek(address) ? (const int32_t *)address : &hub->no_errno;
}
