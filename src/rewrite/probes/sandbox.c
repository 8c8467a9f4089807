/* Finds the instructions that may enter a sandbox: system calls, and calls of a few imports that are known by name. */
#include "rewrite/probes/sandbox.h"

#include "runtime/abi/config.h"

#include <string.h>
#include <sys/syscall.h>

#define UNKNOWN_NUMBER UINT32_MAX

/* Whether the instruction at `address` needs a probe. If so, sets `kind` to its SYSTEM_CALL_BY_ constant. */
static bool find_site_kind(const struct program *program, uint64_t address, uint8_t flow, uint32_t *kind)
{
    static const struct {
        const char *name;
        uint32_t kind;
    } imports[] = {{"syscall", SYSTEM_CALL_BY_SYSCALL},
                   {"prctl", SYSTEM_CALL_BY_PRCTL},
                   {"arch_prctl", SYSTEM_CALL_BY_ARCH_PRCTL},
                   {"seccomp_load", SYSTEM_CALL_BY_LIBSECCOMP}};
    *kind = SYSTEM_CALL_BY_INSTRUCTION;
    if (flow == X86_SYSTEM_CALL)
        return true;
    bool may_leave = x86_is_call(flow) || flow == X86_JUMP || flow == X86_INDIRECT_JUMP;
    const struct relocation *import = may_leave ? program_import_of_branch_at(program, address) : NULL;
    for (size_t i = 0; import && i < COUNT_OF(imports); i++) {
        *kind = imports[i].kind;
        if (strcmp(import_name(program->image, import), imports[i].name) == 0)
            return true;
    }
    return false;
}

void add_sandbox_probes(const struct program *program, const struct graph *graph, struct plan_function *function)
{
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct block *block = &graph->blocks.items[i];
        struct item item = {.kind = ITEM_BEFORE_SYSTEM_CALL, .origin = block_last_instruction(block)};
        if (block->table == NO_INDEX && find_site_kind(program, item.origin, block->flow, &item.sandbox.route))
            plan_insert(function, i, item);
    }
}

/* Follows `mov $number, %eax` and `xor %eax, %eax`. Any other instruction is taken to leave the number as it is. */
static void follow_call_number(const struct program *program, const struct x86_outline *outline, uint32_t *number)
{
    const uint8_t move_to_eax = 0xb8;
    const uint8_t clear_eax[] = {0x31, 0xc0};
    struct span code = program_code_at(program, outline->address);
    const uint8_t *bytes = code.bytes + (outline->address - code.address);
    if (outline->flow != X86_NEXT)
        *number = UNKNOWN_NUMBER;
    else if (bytes[0] == move_to_eax)
        memcpy(number, bytes + 1, sizeof *number);
    else if (outline->size == sizeof clear_eax && memcmp(bytes, clear_eax, sizeof clear_eax) == 0)
        *number = 0;
}

bool may_enter_sandbox(const struct program *program, const struct function *function)
{
    struct instruction_walk walk;
    instruction_walk_init(program, function, &walk);
    uint32_t number = UNKNOWN_NUMBER;
    uint32_t kind;
    for (struct x86_outline outline; next_instruction(&walk, &outline);) {
        bool is_other_call = number != UNKNOWN_NUMBER && number != SYS_prctl && number != SYS_seccomp;
        if (find_site_kind(program, outline.address, outline.flow, &kind) && kind != SYSTEM_CALL_BY_ARCH_PRCTL &&
            !(kind == SYSTEM_CALL_BY_INSTRUCTION && is_other_call))
            return true;
        follow_call_number(program, &outline, &number);
    }
    return false;
}
