/* Finds imports and their PLT stubs, plans their thunks, and redirects copies to those. */
#include "rewrite/probes/import_thunks.h"

#include "recording/calls/calls_format.h"
#include "rewrite/plan/imports.h"
#include "runtime/abi/config.h"

#include <string.h>

enum {
    STUB_ALIGNMENT = 8
};

struct stub {
    uint64_t got_slot;
    uint64_t address;
};

typedef VECTOR(struct stub) stub_vector;

static void find_stubs(const struct program *program, stub_vector *stubs)
{
    vector_for_each (fragment, &program->fragments) {
        if (fragment->stay_reason != STAY_PLT_STUB && fragment->stay_reason != STAY_UNWIND_RULES)
            continue;
        for (uint64_t address = fragment->start; address < fragment->end; address += STUB_ALIGNMENT) {
            const struct relocation *got_slot =
                program_marks(program, address) & MARK_INSTRUCTION ? program_import_of_stub(program, address) : NULL;
            if (got_slot)
                vector_push(stubs, (struct stub){got_slot->address, address});
        }
    }
    vector_sort_by_key(stubs);
}

/* Whether calls through the GOT slot go to another file. Where a program at a fixed address takes the address of an
 * import, the symbol has that of its PLT stub. Any other GOT slot for it then leads to the stub, which has a thunk.
 *
 * __libc_start_main runs the whole program, and would seem to take all the time that is spent in it. */
static bool leads_to_other_file(const struct symbol_table *symbols, const struct relocation *got_slot, bool has_stub)
{
    Elf64_Sym symbol = symbol_table_entry(symbols, got_slot->symbol);
    uint8_t type = ELF64_ST_TYPE(symbol.st_info);
    const char *name = symbol_table_name(symbols, &symbol);
    return symbol.st_shndx == SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
           (has_stub || !symbol.st_value) && *name && strcmp(name, "__libc_start_main") != 0;
}

void find_imported_functions(const struct program *program, traced_import_vector *imports)
{
    struct symbol_table symbols = image_dynamic_symbols(program->image);
    stub_vector stubs = {0};
    find_stubs(program, &stubs);
    vector_for_each (got_slot, &program->relocations) {
        if (got_slot->kind != RELOCATION_IMPORT || program_code_at(program, got_slot->address).size ||
            (imports->count && vector_last(imports)->function.address == got_slot->address))
            continue;
        struct traced_import import = {
            {.address = got_slot->address, .name = import_name(program->image, got_slot), .first_fragment = NO_INDEX}};
        for (size_t i = vector_lower_bound(&stubs, got_slot->address);
             i < stubs.count && stubs.items[i].got_slot == got_slot->address; i++)
            vector_push(&import.stubs, stubs.items[i].address);
        if (leads_to_other_file(&symbols, got_slot, import.stubs.count))
            vector_push(imports, import);
        else
            vector_deinit(&import.stubs);
    }
    vector_deinit(&stubs);
}

void plan_import_thunk(const struct program *program, const struct traced_import *import, struct plan_function *thunk)
{
    uint64_t got_slot = import->function.address;
    uint64_t origin = import->stubs.count ? import->stubs.items[0] : got_slot;
    *thunk = (struct plan_function){.function = &import->function};
    uint32_t block = add_jump_through(program, thunk, got_slot, origin, 0, rank_of(0, RANK_AT));
    plan_prepend(thunk, block, (struct item){.kind = ITEM_TRACE_TAIL_CALL, .origin = origin, .event.kind = EVENT_EXIT});
    plan_prepend(thunk, block,
                 (struct item){.kind = ITEM_TRACE,
                               .origin = origin,
                               .event = {.kind = EVENT_ENTER, .flags = import->takes_stacks ? PROBE_TAKES_STACK : 0}});
    thunk->is_within = import->is_within;
    plan_add_entry(thunk, got_slot, block);
    vector_for_each (stub, &import->stubs) {
        plan_add_entry(thunk, *stub, block);
        plan_entry_at(thunk, *stub)->patch_block = block;
    }
    plan_order_by_rank(thunk);
}

static void redirect_edge(const struct call_survey *survey, struct plan_edge *edge)
{
    const struct traced_import *import =
        block_of_target(edge->target) == NO_INDEX
            ? call_survey_import(survey, program_import_of_stub(survey->program, edge->target.bits))
            : NULL;
    if (import)
        edge->target = target_address(import->function.address);
}

static void redirect_last(const struct call_survey *survey, struct plan_function *function, uint32_t index)
{
    struct plan_block *block = &function->blocks.items[index];
    const struct traced_import *import =
        call_survey_import(survey, program_import_of_branch_at(survey->program, block->exit_origin));
    if (!import)
        return;
    struct item call = {
        .kind = ITEM_CALL_ENTRY, .origin = block->exit_origin, .transfer.entry = import->function.address};
    bool is_call = x86_is_call(block->flow);
    if (!is_call) {
        block->exit = EXIT_GOTO;
        block->next.target = target_address(import->function.address);
    }
    plan_replace_last(function, index, is_call ? &call : NULL);
}

void call_import_thunks(const struct call_survey *survey, struct plan_function *function)
{
    for (uint32_t i = 0; survey->imports.count && i < function->blocks.count; i++) {
        const struct plan_block *block = &function->blocks.items[i];
        for (uint32_t edge = 0; edge < plan_edge_count(block); edge++)
            redirect_edge(survey, plan_edge_at(block, edge));
        if (x86_is_call(block->flow) || block->flow == X86_INDIRECT_JUMP)
            redirect_last(survey, function, i);
    }
}
