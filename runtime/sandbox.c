/* Prepares for a seccomp sandbox that the program is about to enter. A probe stands before each system call that may
 * do that. The runtime keeps a copy of the filter, and starts the modules that have not run yet while it still can. */
#include "runtime.h"

#include "binary/elf/origin_format.h"
#include "unwind/readable.h"

#include <asm/prctl.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>

enum {
    MAX_OTHER_MODULES = 512
};

/* The linker script defines these. The runtime is the end of a rewritten file's new code. */
extern const uint8_t graft_runtime_start[] __attribute__((visibility("hidden")));
extern const uint8_t graft_runtime_end[] __attribute__((visibility("hidden")));

struct module_search {
    bool follows_code;
    uint32_t count;
    uint64_t distances[MAX_OTHER_MODULES]; /* from this copy of the runtime to the others */
};

/* Notes another module that has the same runtime as this one. It is recognized by its origin header, which opens the
 * page behind its new code. */
static bool note_runtime(void *context, const struct mapping *mapping)
{
    struct module_search *search = context;
    const struct origin_header *origin = (const struct origin_header *)mapping->start;
    bool may_be_origin = search->follows_code && *mapping->path == '/' &&
                         __builtin_memcmp(mapping->permissions, "r--p", 4) == 0 && page_is_readable(mapping->start);
    search->follows_code = mapping->permissions[2] == 'x';
    uint64_t size = (uint64_t)graft_runtime_end - (uint64_t)graft_runtime_start;
    if (!may_be_origin || __builtin_memcmp(origin->magic, ORIGIN_MAGIC, sizeof origin->magic) != 0 ||
        origin->code_size < size)
        return true;
    uint64_t end = origin->code_address + origin->code_size;
    uint64_t start = mapping->start - (align_up(end, PAGE_BYTES) - end) - size;
    uint64_t code_size = (uint64_t)&graft_config - (uint64_t)graft_runtime_start;
    if (page_is_readable(start) && __builtin_memcmp((const void *)start, graft_runtime_start, code_size) == 0 &&
        start != (uint64_t)graft_runtime_start)
        search->distances[search->count++] = start - (uint64_t)graft_runtime_start;
    return search->count < MAX_OTHER_MODULES;
}

static void find_other_modules(struct module_search *search)
{
    take_lock(&module_gate()->lock);
    visit_mappings(module_state(), note_runtime, search);
    release_lock(&module_gate()->lock);
}

static bool is_readable(const void *start, uint64_t size)
{
    for (uint64_t page = (uint64_t)start / PAGE_BYTES; page <= ((uint64_t)start + size - 1) / PAGE_BYTES; page++)
        if (!page_is_readable(page * PAGE_BYTES))
            return false;
    return true;
}

/* Whether the filter can be read. Libraries pass NULL to find out what the kernel offers. */
static bool is_valid_program(const struct sock_fprog *program)
{
    return program && is_readable(program, sizeof *program) && program->len && program->len <= BPF_MAXINSNS &&
           program->filter && is_readable(program->filter, program->len * sizeof *program->filter);
}

/* Starts every module, and gives them the filter at `address`. `mode` is SECCOMP_MODE_DISABLED if the filter cannot
 * be seen. */
static void prepare_for_sandbox(uint64_t mode, uint64_t address)
{
    const struct sock_fprog *program = mode == SECCOMP_MODE_FILTER ? (const struct sock_fprog *)address : NULL;
    if (mode == SECCOMP_MODE_FILTER && !is_valid_program(program))
        return;
    start_recording();
    if (runtime_kind != RECORDING_COUNTS &&
        !module_state()->filters) /* with no hub, there is nowhere to keep a filter */
        return;
    struct module_search search = {0};
    find_other_modules(&search);
    for (uint32_t i = 0; i < search.count; i++)
        ((void (*)(void))((uint64_t)start_recording + search.distances[i]))();

    /* Under a filter, the kernel refuses strict mode. */
    if (!program && (mode != SECCOMP_MODE_STRICT || SYSTEM_CALL(__NR_prctl, PR_GET_SECCOMP) != 0))
        return;
    for (uint32_t i = 0; runtime_kind == RECORDING_COUNTS && i < search.count; i++) /* these share no hub */
        ((void (*)(const struct sock_fprog *))((uint64_t)keep_filter + search.distances[i]))(program);
    keep_filter(program);
}

/* Probes for calls and memory read the time-stamp counter, so the process stops recording as it does in strict mode. */
static void prepare_for_loss_of_counter(void)
{
    if (runtime_kind == RECORDING_COUNTS)
        return;
    prepare_for_sandbox(SECCOMP_MODE_DISABLED, 0);
    struct tally *tally = module_state()->tally;
    if (tally)
        tally->refused_call = TALLY_COUNTER_IS_OFF;
    keep_filter(NULL);
}

void note_system_call(const struct call_registers *saved)
{
    uint64_t words[] = {saved->rax, saved->rdi, saved->rsi, saved->rdx, saved->rcx};
    const uint64_t *call = saved->route == SYSTEM_CALL_BY_SYSCALL ? words + 1 : words;
    uint32_t number = saved->route == SYSTEM_CALL_BY_PRCTL ? __NR_prctl : (uint32_t)call[0];
    number = saved->route == SYSTEM_CALL_BY_ARCH_PRCTL ? __NR_arch_prctl : number;
    uint32_t operation = (uint32_t)call[1];
    if (saved->route == SYSTEM_CALL_BY_LIBSECCOMP)
        prepare_for_sandbox(SECCOMP_MODE_DISABLED, 0);
    else if (number == __NR_arch_prctl && (operation == ARCH_SET_GS || operation == ARCH_GET_GS))
        before_use_of_gs();
    else if (number == __NR_prctl && operation == PR_SET_SECCOMP)
        prepare_for_sandbox((uint32_t)call[2], call[3]);
    else if (number == __NR_prctl && operation == PR_SET_TSC && (uint32_t)call[2] == PR_TSC_SIGSEGV)
        prepare_for_loss_of_counter();
    else if (number == __NR_seccomp && operation == SECCOMP_SET_MODE_FILTER)
        prepare_for_sandbox(SECCOMP_MODE_FILTER, call[3]);
    else if (number == __NR_seccomp && operation == SECCOMP_SET_MODE_STRICT && !(uint32_t)call[2] && !call[3])
        prepare_for_sandbox(SECCOMP_MODE_STRICT, 0);
}
