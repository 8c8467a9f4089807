/* Finds its program headers in the ways that programs do, and walks its stack through the tables that they lead to. */
#include <link.h>
#include <stdio.h>
#include <unwind.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

static _Unwind_Reason_Code count_frame(struct _Unwind_Context *context, void *count)
{
    (void)context;
    ++*(int *)count;
    return _URC_NO_REASON;
}

__attribute__((noinline)) static int count_frames(void)
{
    int count = 0;
    _Unwind_Backtrace(count_frame, &count);
    return count;
}

static int is_loaded(const ElfW(Phdr) * segments, size_t count, ElfW(Addr) address)
{
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_LOAD && address - segments[i].p_vaddr < segments[i].p_memsz)
            return 1;
    return 0;
}

static int check_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    ElfW(Addr) caller = (ElfW(Addr))count_frames - module->dlpi_addr;
    if (!is_loaded(module->dlpi_phdr, module->dlpi_phnum, caller))
        return 0;
    const ElfW(Phdr) *own = (const ElfW(Phdr) *)((const char *)&__ehdr_start + __ehdr_start.e_phoff);
    printf("through the ELF header: %d\n", is_loaded(own, __ehdr_start.e_phnum, caller));
    return 1;
}

int main(int count, char **words)
{
    (void)words;
    if (count == 1)
        printf("through the loader: %d\n", dl_iterate_phdr(check_module, NULL));
    printf("frames: %d\n", count_frames());
    return 0;
}
