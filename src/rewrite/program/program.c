/* Answers questions about a loaded program. rewrite/program/load.c does the loading. */
#include "rewrite/program/program.h"

#include "base/memory.h"
#include "binary/x86/decode.h"

#include <inttypes.h>

void program_deinit(struct program *program)
{
    vector_deinit(&program->symbols);
    vector_deinit(&program->relocations);
    vector_deinit(&program->sdt_probes);
    movables_deinit(&program->movables);
    cfi_table_deinit(&program->eh_frame);
    vector_deinit(&program->code);
    vector_deinit(&program->table_starts);
    vector_deinit(&program->flag_free_code);
    vector_deinit(&program->fragments);
    vector_deinit(&program->functions);
    vector_deinit(&program->fragment_index);
    map_deinit(&program->stub_indices);
    free((void *)program->marks);
    *program = (struct program){0};
}

struct span program_code_at(const struct program *program, uint64_t address)
{
    vector_for_each (code, &program->code)
        if (in_range(address, code->address, code->size))
            return *code;
    return (struct span){0};
}

const struct fragment *program_fragment_at(const struct program *program, uint64_t address)
{
    if (!in_range(address, program->code_start, program->code_size))
        return NULL;
    for (size_t i = program->fragment_index.items[(address - program->code_start) / FRAGMENT_STRIDE];
         i < program->fragments.count && program->fragments.items[i].start <= address; i++)
        if (address < program->fragments.items[i].end)
            return &program->fragments.items[i];
    return NULL;
}

const struct function *program_function_at(const struct program *program, uint64_t address)
{
    const struct fragment *fragment = program_fragment_at(program, address);
    return fragment ? &program->functions.items[fragment->function] : NULL;
}

const struct symbol *program_symbol_at(const struct program *program, uint64_t address)
{
    size_t index = vector_lower_bound(&program->symbols, address);
    const struct symbol *symbol = index < program->symbols.count ? &program->symbols.items[index] : NULL;
    return symbol && symbol->address == address ? symbol : NULL;
}

struct span fragment_code(const struct program *program, const struct fragment *fragment)
{
    return image_bytes(program->image, fragment->start, fragment->end - fragment->start);
}

const struct fragment *function_first_fragment(const struct program *program, const struct function *function)
{
    return &program->fragments.items[function->first_fragment];
}

const struct fragment *fragment_next(const struct program *program, const struct fragment *fragment)
{
    return fragment->next == NO_INDEX ? NULL : &program->fragments.items[fragment->next];
}

void instruction_walk_init(const struct program *program, const struct function *function,
                           struct instruction_walk *walk)
{
    *walk = (struct instruction_walk){.program = program, .fragment = function_first_fragment(program, function)};
}

bool next_instruction(struct instruction_walk *walk, struct x86_outline *outline)
{
    for (; walk->fragment; walk->fragment = fragment_next(walk->program, walk->fragment), walk->address = 0) {
        for (walk->address = max_u64(walk->address, walk->fragment->start); walk->address < walk->fragment->end;) {
            uint64_t address = walk->address++;
            if ((program_marks(walk->program, address) & MARK_INSTRUCTION) &&
                x86_decode_outline(program_code_at(walk->program, address), address, outline))
                return true;
        }
    }
    return false;
}

bool fragment_read_exceptions(const struct program *program, const struct fragment *fragment, lsda_site_vector *sites,
                              struct lsda_handlers *handlers)
{
    const struct cfi_fde *fde = fragment->unwind_entry ? &fragment->unwind_entry->fde : NULL;
    if (!fde || !fde->lsda) {
        vector_push(sites, (struct lsda_site){.start = fragment->start, .end = fragment->end});
        return true;
    }
    if (!lsda_read(image_cursor(program->image, fde->lsda).span, fde, sites, handlers))
        return false;
    /* An entry of the type table that the loader fills in cannot be copied. That table follows the actions, after less
     * than a word of padding. */
    uint64_t most_bytes = handlers->types.count ? (handlers->types.count + 1) * sizeof(uint64_t) : 0;
    struct span actions = handlers->actions;
    return !relocations_touch(&program->relocations, actions.address + actions.size, most_bytes);
}

address_vector function_landing_pads(const struct program *program, const struct function *function)
{
    lsda_site_vector sites = {0};
    struct lsda_handlers handlers = {0};
    address_vector pads = {0};
    for (const struct fragment *fragment = function_first_fragment(program, function); fragment;
         fragment = fragment_next(program, fragment))
        fragment_read_exceptions(program, fragment, &sites, &handlers);
    vector_for_each (site, &sites)
        if (site->landing_pad)
            vector_push(&pads, site->landing_pad);
    addresses_sort_unique(&pads);
    vector_deinit(&sites);
    vector_deinit(&handlers.types);
    return pads;
}

void function_read_rows(const struct program *program, const struct function *function, cfi_row_vector *rows)
{
    for (const struct fragment *fragment = function_first_fragment(program, function); fragment;
         fragment = fragment_next(program, fragment))
        if (fragment->unwind_entry)
            cfi_entry_rows(&program->eh_frame, fragment->unwind_entry, rows);
    vector_sort_by_key(rows);
}

bool program_row_at(const struct program *program, uint64_t address, struct cfi_row *row)
{
    const struct fragment *fragment = program_fragment_at(program, address);
    struct cfi_rows rows;
    if (!fragment || !fragment->unwind_entry)
        return false;
    cfi_rows_init(&rows, cfi_entry_cie(&program->eh_frame, fragment->unwind_entry), &fragment->unwind_entry->fde);
    if (!cfi_rows_seek(&rows, address))
        return false;
    *row = rows.row;
    return true;
}

enum stack_frame_state program_stack_frame_at(const struct program *program, uint64_t address)
{
    struct cfi_row row;
    if (!program_row_at(program, address, &row))
        return STACK_FRAME_UNKNOWN;
    return cfi_row_has_no_frame(&row) ? STACK_FRAME_ABSENT : STACK_FRAME_PRESENT;
}

/* Matches `mov $index, %r11d`. */
static bool sets_stub_index(const struct x86_instruction *instruction)
{
    return instruction->operation == X86_MOVE && instruction->overwrites == x86_state_of(X86_R11) &&
           instruction->source.kind == X86_OPERAND_IMMEDIATE &&
           in_range((uint64_t)instruction->source.value, 0, INT32_MAX);
}

static const struct relocation *import_in_got_slot(const struct program *program, uint64_t address)
{
    const struct relocation *got_slot = relocation_at(&program->relocations, address);
    return got_slot && got_slot->kind == RELOCATION_IMPORT ? got_slot : NULL;
}

bool program_read_stub(const struct program *program, uint64_t address, struct plt_stub *stub)
{
    const struct fragment *fragment = program_fragment_at(program, address);
    /* With no section headers, the PLT is known only by unwind rules that depend on the address. */
    if (fragment && fragment->stay_reason != STAY_PLT_STUB && fragment->stay_reason != STAY_UNWIND_RULES)
        return false;
    struct span code = program_code_at(program, address);
    struct x86_instruction next;
    bool is_valid = x86_decode(code, address, &next);
    if (is_valid && (next.outline.traits & X86_IS_ENDBRANCH))
        is_valid = x86_decode(code, x86_end(&next.outline), &next);
    uint32_t index = is_valid && sets_stub_index(&next) ? (uint32_t)next.source.value : NO_INDEX;
    if (index != NO_INDEX)
        is_valid = x86_decode(code, x86_end(&next.outline), &next);
    if (!is_valid || next.outline.flow != X86_INDIRECT_JUMP || !x86_has_rip_operand(&next.outline))
        return false;
    *stub = (struct plt_stub){import_in_got_slot(program, next.outline.target), next.outline.address, index};
    return true;
}

const struct relocation *program_import_of_stub(const struct program *program, uint64_t callee)
{
    struct plt_stub stub;
    return program_read_stub(program, callee, &stub) ? stub.got_slot : NULL;
}

const struct relocation *program_import_of_branch(const struct program *program, const struct x86_outline *branch)
{
    if (x86_is_direct(branch))
        return program_import_of_stub(program, branch->target);
    bool is_indirect = branch->flow == X86_INDIRECT_CALL || branch->flow == X86_INDIRECT_JUMP;
    return is_indirect && x86_has_rip_operand(branch) ? import_in_got_slot(program, branch->target) : NULL;
}

const struct relocation *program_import_of_branch_at(const struct program *program, uint64_t address)
{
    struct x86_outline branch;
    bool is_valid = x86_decode_outline(program_code_at(program, address), address, &branch);
    return is_valid ? program_import_of_branch(program, &branch) : NULL;
}

const char *program_callee_name(const struct program *program, uint64_t address)
{
    const struct relocation *import = program_import_of_stub(program, address);
    if (import)
        return import_name(program->image, import);
    const struct symbol *symbol = program_symbol_at(program, address);
    return symbol ? symbol->name : "";
}

char *function_display_name(const char *name, uint64_t address)
{
    return name && *name ? text_copy(name) : text_format("sub_%" PRIx64, address);
}

const char *stay_reason_text(enum stay_reason reason)
{
    static const char *const texts[] = {
        [STAY_NONE] = "",
        [STAY_UNKNOWN_INSTRUCTION] = "has an instruction that the decoder does not know",
        [STAY_UNMOVABLE_INSTRUCTION] = "has a far, 16-bit or transactional branch",
        [STAY_POINTS_NOWHERE] = "refers to an address below zero, so it may hold data",
        [STAY_INNER_CALL] = "calls into its own body",
        [STAY_RETURN_ADDRESS_USED] = "calls code that works with the return address",
        [STAY_RETURN_ADDRESS_IN_DATA] = "its return addresses are listed in data, as for a garbage collector",
        [STAY_SIGNAL_FRAME] = "is a signal frame, or returns from a signal handler",
        [STAY_RESTARTABLE_SEQUENCE] = "holds a restartable sequence",
        [STAY_CHANGING_CODE] = "its code is writable, or the loader relocates it",
        [STAY_PLT_STUB] = "is part of the PLT",
        [STAY_UNWIND_RULES] = "its unwind rules cannot be read, or depend on its address",
        [STAY_EXCEPTION_TABLE] = "its exception table cannot be copied",
        [STAY_OVERLAPPING_FDES] = "its unwind information overlaps another function's",
        [STAY_UNPROVEN_CODE] = "has no unwind information, and no known code calls it",
        [STAY_AMONG_DATA] = "has no unwind information, in a file that mixes such code with data",
        [STAY_INNER_ADDRESS_USED] = "code uses an address inside it as a value, not only to jump there",
        [STAY_INNER_ADDRESS_IN_DATA] = "addresses inside it are listed in data, as for a fault handler",
        [STAY_IN_KNOWN_RANGE] = "lies in a range of code whose bounds the program uses",
        [STAY_USED_AS_DATA] = "its code is read, copied or written as data",
        [STAY_PATCH_SITE] = "has a place that is listed to be patched",
    };
    return texts[reason];
}

uint64_t program_instruction_holding(const struct program *program, uint64_t address)
{
    uint64_t start = address;
    while (address - start < X86_MAX_INSTRUCTION_SIZE && !(program_marks(program, start) & MARK_INSTRUCTION))
        start--;
    return start;
}
