/* Reaches something that follows its program headers, in the one way that a macro chooses, and prints it. */
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define HIDDEN __attribute__((visibility("hidden")))

#if defined OFFSET_IN_NOTE || defined POINTER_IN_NOTE
/* Only the program headers lead to this note, but it leads on to a text. */
HIDDEN const char motto[] = "found through a note";
__asm__(".pushsection .note.own, \"a\", @note\n"
        ".balign 4\n"
        ".long 4, 8, 1\n"
        ".asciz \"own\"\n"
#ifdef OFFSET_IN_NOTE
        ".quad motto - .\n"
#else
        ".quad motto\n"
#endif
        ".popsection");

static int print_motto(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        const char *notes = (const char *)(module->dlpi_addr + segment->p_vaddr);
        const char *owner = segment->p_type == PT_NOTE ? memmem(notes, segment->p_filesz, "own", 4) : NULL;
        if (!owner)
            continue;
        uintptr_t value;
        memcpy(&value, owner + 4, sizeof value);
#ifdef OFFSET_IN_NOTE
        value += (uintptr_t)owner + 4;
#endif
        return puts((const char *)value) >= 0;
    }
    return 0;
}

int main(void)
{
    return !dl_iterate_phdr(print_motto, NULL);
}
#else
/* The linker is told where this lies. */
extern const unsigned char target[];

static const unsigned char *find_target(void)
{
#if defined POINTER_IN_DATA
    static const volatile struct __attribute__((packed, aligned(8))) {
        char tag;
        const unsigned char *pointer;
    } holder = {1, target};
    return holder.pointer;
#elif defined OFFSET_IN_DATA
    HIDDEN extern const int32_t offset;
    __asm__(".pushsection .rodata\n.balign 4\noffset: .long target - .\n.popsection");
    return (const unsigned char *)((uintptr_t)&offset + (uintptr_t)offset);
#else
    return target;
#endif
}

int main(void)
{
    const volatile unsigned char *bytes = find_target();
    for (int i = 0; i < 28; i++)
        printf("%02x", bytes[i]);
    return puts("") < 0;
}
#endif
