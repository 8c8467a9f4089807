#include "probes/sandbox.h"

#include "plan/imports.h"
#include "recording/runtime_config.h"

#include <string.h>

/* Returns false if the instruction that ends the block is no such site. */
static bool find_site_kind(const struct program *program, const struct block *block, uint64_t *kind)
{
    static const struct {
        const char *name;
        uint64_t kind;
    } imports[] = {{"syscall", SITE_CALLS_SYSCALL},
                   {"prctl", SITE_CALLS_PRCTL},
                   {"arch_prctl", SITE_CALLS_ARCH_PRCTL},
                   {"seccomp_load", SITE_CALLS_LIBSECCOMP}};
    *kind = SITE_IS_INSTRUCTION;
    if (block->flow == X86_SYSTEM_CALL)
        return true;
    bool may_leave = x86_is_call(block->flow) || block->flow == X86_JUMP || block->flow == X86_INDIRECT_JUMP;
    const struct relocation *import = may_leave ? import_of_branch(program, block_last_instruction(block)) : NULL;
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
        if (block->table == NO_INDEX && find_site_kind(program, block, &item.value))
            plan_insert(function, i, item);
    }
}
