/* Reads environment variables without the C library, which may not be set up yet.
 *
 * The kernel's copy comes first. A program that sets its title moves its environment to the heap and overwrites that
 * copy, so a variable that is not there is looked for where the C library's `environ` points. */
#include "runtime.h"

#include "unwind/readable.h"

#include <elf.h>

/* The leading fields of the loader's struct link_map, which every C library lays out alike. */
struct loaded_object {
    uint64_t bias;
    const char *name;
    const Elf64_Dyn *dynamic;
    const struct loaded_object *next;
};

/* The leading fields of the loader's struct r_debug. */
struct loader_interface {
    int32_t version;
    const struct loaded_object *first;
};

static int64_t read_from_kernel(struct runtime_state *state, const char *prefix, struct text *value)
{
    int64_t descriptor = system_open("/proc/self/environ", O_RDONLY);
    if (descriptor < 0)
        return -ESRCH;
    const char *expected = prefix; /* NULL inside another variable */
    for (int64_t size; (size = SYSTEM_CALL(__NR_read, descriptor, state->buffer, sizeof state->buffer)) > 0;) {
        for (const char *letter = state->buffer; letter < state->buffer + size; letter++) {
            if (!*letter)
                expected = value->length ? NULL : prefix;
            else if (expected && !*expected)
                text_add_char(value, *letter);
            else
                expected = expected && *expected == *letter ? expected + 1 : NULL;
        }
    }
    system_close(descriptor);
    return 0;
}

/* Returns what follows the prefix, or NULL if the text does not start with it. */
static const char *behind_prefix(const char *text, const char *prefix)
{
    for (; *prefix; prefix++, text++)
        if (*text != *prefix)
            return NULL;
    return text;
}

static uint64_t dynamic_value(const Elf64_Dyn *dynamic, int64_t tag)
{
    while (dynamic && dynamic->d_tag && dynamic->d_tag != tag)
        dynamic++;
    return dynamic && dynamic->d_tag ? dynamic->d_un.d_val : 0;
}

/* glibc relocates these entries in place, and musl does not. */
static const void *dynamic_table(const struct loaded_object *object, int64_t tag)
{
    uint64_t address = dynamic_value(object->dynamic, tag);
    return (const void *)(address < object->bias ? address + object->bias : address);
}

/* The C library reaches `environ` through its GOT, since the program may hold the variable. Returns that GOT slot's
 * value, or NULL if this object has no such GOT slot. */
static const char *const *const *environ_of(const struct loaded_object *object)
{
    const Elf64_Rela *relocations = dynamic_table(object, DT_RELA);
    const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    uint64_t count = dynamic_value(object->dynamic, DT_RELASZ) / sizeof *relocations;
    for (uint64_t i = dynamic_value(object->dynamic, DT_RELACOUNT); i < count; i++) {
        const Elf64_Rela *relocation = &relocations[i];
        const char *rest = ELF64_R_TYPE(relocation->r_info) == R_X86_64_GLOB_DAT
                               ? behind_prefix(names + symbols[ELF64_R_SYM(relocation->r_info)].st_name, "__environ")
                               : NULL;
        if (rest && !*rest)
            return *(const char *const *const **)(object->bias + relocation->r_offset);
    }
    return NULL;
}

/* The loader leaves the address of its interface in the program's DT_DEBUG. Returns NULL if there is none. */
static const struct loaded_object *first_loaded_object(struct runtime_state *state)
{
    const Elf64_Phdr *segments = (const Elf64_Phdr *)auxiliary_value(state, AT_PHDR);
    uint64_t count = segments && page_is_readable((uint64_t)segments) ? auxiliary_value(state, AT_PHNUM) : 0;
    const Elf64_Phdr *table = NULL;
    const Elf64_Phdr *dynamic = NULL;
    for (uint64_t i = 0; i < count; i++) {
        table = segments[i].p_type == PT_PHDR ? &segments[i] : table;
        dynamic = segments[i].p_type == PT_DYNAMIC ? &segments[i] : dynamic;
    }
    if (!table || !dynamic)
        return NULL;
    const Elf64_Dyn *entries = (const Elf64_Dyn *)((uint64_t)segments - table->p_vaddr + dynamic->p_vaddr);
    const struct loader_interface *loader = (const struct loader_interface *)dynamic_value(entries, DT_DEBUG);
    return loader ? loader->first : NULL;
}

/* Returns the value of `environ`. That is NULL in a static program, and until the C library has set it. */
static const char *const *find_environ(struct runtime_state *state)
{
    for (const struct loaded_object *object = first_loaded_object(state); object; object = object->next) {
        const char *const *const *variable = environ_of(object);
        if (variable)
            return page_is_readable((uint64_t)variable) ? *variable : NULL;
    }
    return NULL;
}

int64_t read_variable(struct runtime_state *state, const char *prefix, struct text *value)
{
    text_set(value, "");
    return read_from_kernel(state, prefix, value);
}

int64_t read_moved_variable(struct runtime_state *state, const char *prefix, struct text *value)
{
    int64_t failure = read_variable(state, prefix, value);
    const char *const *entries = failure || value->length ? NULL : find_environ(state);
    for (const char *const *entry = entries; entry && *entry && !value->length; entry++) {
        const char *rest = behind_prefix(*entry, prefix);
        text_set(value, rest ? rest : "");
    }
    return failure;
}
