/* Does what the kernel's exec does for a dynamic program: maps it and its loader, describes both in the auxiliary
 * vector, and jumps to the loader. What the first loader has mapped stays behind, unused. */
#include "reload.h"

#include "audit.h"

#include <linux/auxvec.h>
#include <linux/elf.h>
#include <linux/mman.h>

enum {
    PAGE = 4096,
    RSEQ_AREA_SIZE = 32,
    RSEQ_SEARCH_DISTANCE = 8192,
};

struct elf_file {
    int64_t descriptor;
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS];
    uint64_t start; /* of the pages that its segments cover, before the bias is added */
    uint64_t end;
    uint64_t alignment;
    uint64_t bias;
};

static uint64_t round_up(uint64_t address, uint64_t unit)
{
    return (address + unit - 1) & -unit;
}

static bool read_at(const struct elf_file *file, void *bytes, uint64_t size, uint64_t offset)
{
    return SYSTEM_CALL(__NR_pread64, file->descriptor, bytes, size, offset) == (int64_t)size;
}

static bool open_elf_file(const char *path, struct elf_file *file)
{
    file->descriptor = system_open(path, O_RDONLY);
    if (!read_at(file, &file->header, sizeof file->header, 0) || file->header.e_phnum > MAX_SEGMENTS ||
        !read_at(file, file->segments, file->header.e_phnum * sizeof *file->segments, file->header.e_phoff))
        return false;
    file->start = UINT64_MAX;
    file->alignment = PAGE;
    for (const Elf64_Phdr *segment = file->segments; segment < file->segments + file->header.e_phnum; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (file->start == UINT64_MAX) /* segments are in the order of their addresses */
            file->start = segment->p_vaddr & -(uint64_t)PAGE;
        file->end = round_up(segment->p_vaddr + segment->p_memsz, PAGE);
        file->alignment = segment->p_align > file->alignment ? segment->p_align : file->alignment;
    }
    return file->start < file->end;
}

static bool open_loader_of(const struct elf_file *program, struct elf_file *loader)
{
    static char path[PATH_MAX];
    for (const Elf64_Phdr *segment = program->segments; segment < program->segments + MAX_SEGMENTS; segment++)
        if (segment->p_type == PT_INTERP && segment->p_filesz < sizeof path)
            return read_at(program, path, segment->p_filesz, segment->p_offset) && open_elf_file(path, loader);
    return false;
}

/* Chooses the bias. A file with fixed addresses goes over its original, and is longer than that. If the heap would
 * begin inside it, the heap is moved on. */
static bool find_room(struct elf_file *file)
{
    if (file->header.e_type == ET_EXEC)
        return (uint64_t)SYSTEM_CALL(__NR_brk, 0) >= file->end ||
               (uint64_t)SYSTEM_CALL(__NR_brk, file->end) == file->end;
    int64_t room = SYSTEM_CALL(__NR_mmap, 0, file->end - file->start + file->alignment - PAGE, PROT_NONE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1);
    file->bias = round_up((uint64_t)room - file->start, file->alignment);
    return room > 0;
}

static bool map_segment(const struct elf_file *file, const Elf64_Phdr *segment)
{
    int32_t rights = (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
    uint64_t address = file->bias + segment->p_vaddr;
    uint64_t start = address & -(uint64_t)PAGE;
    uint64_t data_end = address + segment->p_filesz;
    uint64_t zeros = segment->p_filesz ? round_up(data_end, PAGE) : start;
    uint64_t end = round_up(address + segment->p_memsz, PAGE);
    if (zeros > start && SYSTEM_CALL(__NR_mmap, start, zeros - start, rights, MAP_PRIVATE | MAP_FIXED, file->descriptor,
                                     segment->p_offset - (address - start)) < 0)
        return false;
    if (segment->p_memsz > segment->p_filesz && zeros > data_end && (rights & PROT_WRITE))
        __builtin_memset((void *)data_end, 0, zeros - data_end);
    return end == zeros ||
           SYSTEM_CALL(__NR_mmap, zeros, end - zeros, rights, MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1) >= 0;
}

/* Where programs may not run from the file's file system, this fails before any of the original is covered. */
static bool may_be_code(const struct elf_file *file)
{
    int64_t page = SYSTEM_CALL(__NR_mmap, 0, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, file->descriptor);
    return page > 0 && SYSTEM_CALL(__NR_munmap, page, PAGE) == 0;
}

static bool map_file(struct elf_file *file)
{
    bool is_mapped = may_be_code(file) && find_room(file);
    for (const Elf64_Phdr *segment = file->segments; segment < file->segments + file->header.e_phnum; segment++)
        is_mapped = is_mapped && (segment->p_type != PT_LOAD || map_segment(file, segment));
    return is_mapped;
}

static uint64_t address_of_segment_table(const struct elf_file *file)
{
    for (const Elf64_Phdr *segment = file->segments; segment < file->segments + file->header.e_phnum; segment++)
        if (segment->p_type == PT_LOAD && file->header.e_phoff - segment->p_offset < segment->p_filesz)
            return file->bias + segment->p_vaddr + (file->header.e_phoff - segment->p_offset);
    return 0;
}

/* The value of an entry of the auxiliary vector on the stack, which follows the environment. The kernel always gives
 * the entries that this file asks for. */
static uint64_t *auxiliary_word(char **environment, uint64_t type)
{
    while (*environment)
        environment++;
    uint64_t *entry = (uint64_t *)(environment + 1);
    while (entry[0] && entry[0] != type)
        entry += 2;
    return &entry[1];
}

/* A thread can have one area for restartable sequences. The first loader has registered its own, near the thread
 * pointer, and the kernel gives it up only to a caller who names its address. */
static void unregister_rseq(void)
{
    const int32_t unregister = 1;
    const uint32_t signature = 0x53053053;
    uint64_t thread;
    __asm__("mov %%fs:0, %0" : "=r"(thread));
    for (uint64_t distance = 0; distance < RSEQ_SEARCH_DISTANCE; distance += RSEQ_AREA_SIZE)
        if (SYSTEM_CALL(__NR_rseq, thread + distance, RSEQ_AREA_SIZE, unregister, signature) != -EINVAL ||
            SYSTEM_CALL(__NR_rseq, thread - distance, RSEQ_AREA_SIZE, unregister, signature) != -EINVAL)
            return;
}

/* Enters the loader as the kernel does: the stack pointer is at the count of arguments, and rdx is zero. */
__attribute__((noreturn)) static void enter(uint64_t entry, char **arguments)
{
    __asm__ volatile("mov %0, %%rsp\n"
                     "xor %%ebp, %%ebp\n"
                     "jmp *%1"
                     :
                     : "D"(arguments - 1), "a"(entry), "d"(0)
                     : "memory");
    __builtin_unreachable();
}

/* The kernel's copy of the auxiliary vector keeps the original's values, so a difference shows that this has run
 * before. They differ too when the loader itself is the command, where the stack is no longer the kernel's. */
void reload_program(const char *path, char **arguments, char **environment)
{
    static struct elf_file program = {.descriptor = -1};
    static struct elf_file loader = {.descriptor = -1};
    uint64_t first_loader = auxiliary_value(AT_BASE);
    if (!first_loader || first_loader != *auxiliary_word(environment, AT_BASE))
        return;
    bool is_mapped = open_elf_file(path, &program) && address_of_segment_table(&program) &&
                     open_loader_of(&program, &loader) && map_file(&loader) && map_file(&program);
    system_close(program.descriptor);
    system_close(loader.descriptor);
    if (!is_mapped)
        return;
    *auxiliary_word(environment, AT_PHDR) = address_of_segment_table(&program);
    *auxiliary_word(environment, AT_PHNUM) = program.header.e_phnum;
    *auxiliary_word(environment, AT_ENTRY) = program.bias + program.header.e_entry;
    *auxiliary_word(environment, AT_BASE) = loader.bias;
    unregister_rseq();
    enter(loader.bias + loader.header.e_entry, arguments);
}
