/* Finds the instructions of one fragment.
 *
 * Nearly always, decoding from start to end gives instructions on which every inner branch lands. Otherwise the
 * fragment holds data or overlapping instructions, and is traced along its control flow instead. Missing a place
 * where something lands would let a patch cover it. Taking data for code does no harm, since nothing runs it, as long
 * as its branches are not taken to prove that other bytes are functions. */
#include "rewrite/program/survey.h"

#include "base/memory.h"
#include "binary/x86/assemble.h"

#include <string.h>

enum {
    MOST_OPENING_BYTES = 8 /* of a jump and the data that it skips */
};

typedef VECTOR(struct x86_outline) outline_vector;

struct survey {
    struct program *program;
    struct fragment *fragment;
    struct span code;
    outline_vector instructions;
    xref_vector *xrefs;
    address_vector entries; /* where tracing has yet to start from; at first, the landing pads */
    bool *reached;          /* for each byte: whether tracing found an instruction there; NULL before tracing */
};

static bool starts_instruction(const outline_vector *instructions, uint64_t address)
{
    const struct x86_outline *found = vector_floor(instructions, address);
    return found && found->address == address;
}

static bool decode_straight(struct span code, uint64_t start, uint64_t end, outline_vector *instructions)
{
    struct x86_outline outline;
    for (; start < end && x86_decode_outline(code, start, &outline); start += outline.size)
        vector_push(instructions, outline);
    return start == end;
}

/* Whether straight decoding can be trusted: every inner reference and landing pad is at the start of an instruction,
 * and the fragment does not read its own bytes. */
static bool is_consistent(const struct survey *survey)
{
    vector_for_each (outline, &survey->instructions) {
        if (!outline->field_offset || !fragment_holds(survey->fragment, outline->target))
            continue;
        bool reads_own_bytes = x86_has_rip_operand(outline) && !(outline->traits & X86_TAKES_ADDRESS);
        if (reads_own_bytes || !starts_instruction(&survey->instructions, outline->target))
            return false;
    }
    vector_for_each (pad, &survey->entries)
        if (fragment_holds(survey->fragment, *pad) && !starts_instruction(&survey->instructions, *pad))
            return false;
    return true;
}

static void trace_from(struct survey *survey, uint64_t address, outline_vector *instructions)
{
    struct x86_outline outline = {.flow = X86_NEXT};
    for (; x86_continues(outline.flow) && fragment_holds(survey->fragment, address); address += outline.size) {
        if (survey->reached[address - survey->code.address])
            return;
        survey->reached[address - survey->code.address] = true;
        if (!x86_decode_outline(survey->code, address, &outline)) {
            fragment_pin(survey->fragment, STAY_UNKNOWN_INSTRUCTION);
            program_mark(survey->program, address, MARK_JUMPED_TO); /* it may reach into the next function */
            return;
        }
        vector_push(instructions, outline);
        if (x86_is_direct(&outline))
            vector_push(&survey->entries, outline.target);
    }
}

static void trace_entries(struct survey *survey, outline_vector *instructions)
{
    survey->reached = allocate(survey->code.size, sizeof *survey->reached);
    vector_push(&survey->entries, survey->fragment->start);
    while (survey->entries.count)
        trace_from(survey, survey->entries.items[--survey->entries.count], instructions);
}

/* Whether the instruction may really be data, because no direct branch reaches it. After a jump table or in a cold
 * fragment, direct branches do not reach all the code. There a branch with a 32-bit distance is trusted, since data
 * hardly ever makes one that ends within the file. */
static bool is_doubtful(struct survey *survey, const struct x86_outline *outline)
{
    const struct fragment *fragment = survey->fragment;
    if (x86_is_direct(outline) && outline->size >= 5 && (fragment->has_indirect_jump || fragment->starts_inside_frame))
        return false;
    outline_vector traced = {0};
    if (!survey->reached)
        trace_entries(survey, &traced);
    vector_deinit(&traced);
    return !survey->reached[outline->address - survey->code.address];
}

/* What no direct branch reaches is data, or code that an indirect jump leads to. It counts as code if it decodes
 * whole. */
static void survey_unreached(struct survey *survey, uint64_t start, uint64_t end)
{
    size_t reached = survey->instructions.count;
    if (start >= end || decode_straight(survey->code, start, end, &survey->instructions))
        return;
    survey->instructions.count = reached;
    survey_unknown_bytes(survey->program, image_bytes(survey->program->image, start, end - start), survey->xrefs);
}

static void trace_flow(struct survey *survey)
{
    survey->instructions.count = 0;
    trace_entries(survey, &survey->instructions);
    vector_sort_by_key(&survey->instructions);
    uint64_t covered = survey->fragment->start;
    for (size_t i = 0, reached = survey->instructions.count; i < reached; i++) {
        struct x86_outline outline = survey->instructions.items[i];
        survey_unreached(survey, covered, outline.address);
        covered = max_u64(covered, x86_end(&outline));
    }
    survey_unreached(survey, covered, survey->fragment->end);
    vector_sort_by_key(&survey->instructions);
}

/* Marks the bytes of code at `address` that the instruction reads or writes. */
static void mark_read(struct program *program, const struct x86_outline *outline, uint64_t address, xref_vector *xrefs)
{
    struct x86_instruction full;
    if (!program_code_at(program, address).size ||
        !x86_decode(program_code_at(program, outline->address), outline->address, &full))
        return;
    vector_push(xrefs, (struct xref){address, outline->address, XREF_CODE_ACCESS});
    uint64_t size = max_u64(max_u64(full.destination.size, full.source.size), 1);
    for (uint64_t i = 0; i < size; i++)
        program_mark(program, address + i, MARK_READ);
}

/* Notes that the instruction takes `address` as a value. The address just past the code gets an xref too. */
static void note_address(struct program *program, const struct x86_outline *outline, uint64_t address, uint8_t mark,
                         xref_vector *xrefs)
{
    program_mark(program, address, mark);
    if (address && in_range(address, program->code_start, program->code_size + 1))
        vector_push(xrefs, (struct xref){address, outline->address, XREF_CODE_ADDRESS});
}

/* A library takes the addresses of its own exports from the GOT. */
static void note_address_from_got(struct program *program, const struct x86_outline *outline, xref_vector *xrefs)
{
    bool is_in_got = outline->flow == X86_NEXT && in_range(outline->target, program->got.address, program->got.size);
    if (is_in_got)
        note_address(program, outline, pointer_target(program, outline->target), 0, xrefs);
}

static bool starts_with_offset_into_code(const struct program *program, uint64_t address)
{
    if (address % sizeof(int32_t) || address < program->image->base || program_code_at(program, address).size)
        return false;
    struct cursor data = image_cursor(program->image, address);
    return program_code_at(program, address + (uint64_t)(int32_t)cursor_u32(&data)).size;
}

/* Notes the addresses in an instruction that is no direct branch. */
static void note_operands(struct program *program, const struct x86_outline *outline, uint64_t source,
                          xref_vector *xrefs)
{
    if (x86_has_rip_operand(outline)) {
        movables_note_address(&program->movables, outline->address, outline->target);
        if (outline->traits & X86_TAKES_ADDRESS) {
            note_address(program, outline, outline->target, MARK_LABEL, xrefs);
        } else {
            mark_read(program, outline, outline->target, xrefs);
            note_address_from_got(program, outline, xrefs);
        }
        if ((outline->traits & X86_TAKES_ADDRESS) || outline->target < program->code_start)
            vector_push(xrefs, (struct xref){outline->target, source, XREF_DATA});
    }
    if (outline->constant) {
        movables_note_constant(&program->movables, outline->address, outline->constant);
        movables_note_constant(&program->movables, outline->address, outline->displacement);
    }
    if (program->is_position_independent || !outline->constant)
        return;
    if (outline->traits & X86_INDEXES_POINTERS)
        vector_push(xrefs, (struct xref){outline->displacement, source, XREF_POINTER_TABLE});
    if ((outline->traits & X86_INDEXES_POINTERS) &&
        outline->flow == X86_INDIRECT_JUMP) /* its table may lie in the code */
        mark_read(program, outline, outline->displacement, xrefs);
    if (outline->traits & X86_READS_CONSTANT)
        mark_read(program, outline, outline->displacement, xrefs);
    note_address(program, outline, outline->constant, MARK_POINTER, xrefs);
    if (starts_with_offset_into_code(program, outline->constant))
        vector_push(xrefs, (struct xref){outline->constant, source, XREF_DATA});
    program_mark(program, outline->displacement, MARK_POINTER);
}

static bool is_in_plt(const struct image *image, uint64_t address)
{
    vector_for_each (section, &image->sections)
        if (in_range(address, section->header.sh_addr, section->header.sh_size) &&
            (section->header.sh_flags & SHF_EXECINSTR) &&
            (strncmp(section->name, ".plt", 4) == 0 || strcmp(section->name, ".iplt") == 0))
            return true;
    return false;
}

/* Decides whether to believe a branch out of the fragment. One to unknown bytes, or a call into a function's middle,
 * would cause a patch there. So if the instruction may be data, its target is marked no more strongly than a
 * pointer's, and this returns false. */
static bool confirm_transfer(struct survey *survey, const struct x86_outline *outline, uint64_t target)
{
    const struct fragment *known = program_fragment_at(survey->program, target);
    if ((known &&
         (known->start == target || outline->flow != X86_CALL || is_in_plt(survey->program->image, known->start))) ||
        !is_doubtful(survey, outline))
        return true;
    program_mark(survey->program, target, known ? MARK_SUSPECT : MARK_POINTER);
    return false;
}

static void note_transfer(struct survey *survey, const struct x86_outline *outline)
{
    struct fragment *fragment = survey->fragment;
    bool is_inner = fragment_holds(fragment, outline->target);
    if (!is_inner && !confirm_transfer(survey, outline, outline->target))
        return;
    program_mark(survey->program, outline->target, outline->flow == X86_CALL ? MARK_CALLED : MARK_JUMPED_TO);
    if (outline->flow == X86_CALL &&
        ((is_inner && outline->target != fragment->start) || outline->target == x86_end(outline)))
        fragment_pin(fragment, STAY_INNER_CALL);
    if (is_inner)
        return;
    struct xref xref = {outline->target, fragment->start, outline->flow == X86_JUMP ? XREF_JUMP : XREF_BRANCH};
    vector_push(survey->xrefs,
                outline->flow == X86_CALL ? (struct xref){xref.target, outline->address, XREF_CALL} : xref);
}

/* Only data that was taken for code branches below address zero, or has an operand that far below the file. */
static bool points_nowhere(const struct x86_outline *outline)
{
    int64_t lowest = x86_is_direct(outline) ? 0 : -(int64_t)IMAGE_MAX_CODE_SPAN;
    return outline->field_offset && (int64_t)outline->target < lowest;
}

static void note_instruction(struct survey *survey, const struct x86_outline *outline)
{
    struct fragment *fragment = survey->fragment;
    program_mark(survey->program, outline->address, MARK_INSTRUCTION);
    if (x86_is_direct(outline))
        note_transfer(survey, outline);
    else
        note_operands(survey->program, outline, fragment->start, survey->xrefs);
    if (outline->flow == X86_UNMOVABLE) {
        fragment_pin(fragment, STAY_UNMOVABLE_INSTRUCTION);
        program_mark(survey->program, outline->target, MARK_SUSPECT);
    }
    if (points_nowhere(outline))
        fragment_pin(fragment, STAY_POINTS_NOWHERE);
    if (outline->traits & X86_CHECKS_SPLIT_STACK) /* __morestack resumes one byte past its return address */
        fragment_pin(fragment, STAY_RETURN_ADDRESS_USED);
    fragment->has_indirect_jump |= outline->flow == X86_INDIRECT_JUMP;
    fragment->has_indirect_call |= outline->flow == X86_INDIRECT_CALL;
    if (outline->flow == X86_INDIRECT_CALL)
        vector_push(survey->xrefs, (struct xref){x86_end(outline), outline->address, XREF_INDIRECT_CALL});
}

/* Whether the call is that of a split stack whose check a linker has taken out: `mov $n, %r11d; call; ret`. */
static bool asks_for_more_stack(const struct survey *survey, const struct x86_outline *call)
{
    struct x86_instruction before;
    return call > survey->instructions.items && x86_decode(survey->code, call[-1].address, &before) &&
           (before.overwrites & (x86_state_of(X86_R10) | x86_state_of(X86_R11)));
}

/* Looks for signs that take two adjacent instructions. */
static void note_pair(struct survey *survey, const struct x86_outline *first, const struct x86_outline *second)
{
    if (x86_is_call(first->flow) && second->flow == X86_RETURN && asks_for_more_stack(survey, first))
        fragment_pin(survey->fragment, STAY_RETURN_ADDRESS_USED);
    if ((first->flow == X86_RETURN || first->flow == X86_INDIRECT_JUMP) && (second->traits & X86_IS_BREAKPOINT))
        survey->fragment->has_trap_after_exit = true;
}

/* Whether an instruction after the opening jump's target refers to that target, or to anything before it. */
static bool refers_back_to_opening(const struct survey *survey, const struct x86_outline *jump)
{
    vector_for_each (outline, &survey->instructions)
        if (outline->address >= jump->target && outline->field_offset && outline->target > jump->address &&
            outline->target <= jump->target)
            return true;
    return false;
}

/* Code may open with a short jump over data that its callers read, as under clang's -fsanitize=function. Then the jump
 * and the data must not change, and the data is no code to copy. */
static void drop_opening_data(struct survey *survey)
{
    outline_vector *instructions = &survey->instructions;
    const struct x86_outline *jump = instructions->items;
    if (instructions->count < 2 || jump->flow != X86_JUMP || jump->size != X86_SHORT_JUMP_SIZE ||
        x86_is_padding(jump + 1) ||
        !in_range(jump->target, x86_end(jump) + 1, survey->fragment->end - x86_end(jump) - 1) ||
        jump->target - jump->address > MOST_OPENING_BYTES || refers_back_to_opening(survey, jump))
        return;
    survey->fragment->opening_data_size = (uint8_t)(jump->target - jump->address);
    for (uint64_t address = jump->address; address < jump->target; address++)
        program_mark(survey->program, address, MARK_READ);
    survey_unknown_bytes(survey->program,
                         image_bytes(survey->program->image, x86_end(jump), jump->target - x86_end(jump)),
                         survey->xrefs);
    size_t first_kept = vector_lower_bound(instructions, jump->target);
    memmove(instructions->items + 1, instructions->items + first_kept,
            (instructions->count - first_kept) * sizeof *jump);
    instructions->count -= first_kept - 1;
}

/* `lock orq $0, (%rsp)` and its kin only order memory. */
static bool is_fence(const struct x86_instruction *instruction)
{
    return instruction->source.kind == X86_OPERAND_IMMEDIATE && !instruction->source.value;
}

/* Notes whether the first instruction, apart from `endbr64` and `nop`s, reads the return address. */
static void note_entry(struct survey *survey)
{
    vector_for_each (outline, &survey->instructions) {
        if (!(outline->traits & (X86_IS_ENDBRANCH | X86_IS_NOP))) {
            struct x86_instruction first;
            survey->fragment->reads_return_address = (outline->traits & X86_READS_TOP_OF_STACK) &&
                                                     x86_decode(survey->code, outline->address, &first) &&
                                                     !is_fence(&first);
            return;
        }
    }
}

/* Notes whether the fragment runs off its end, which counts as a jump to what follows. A call or a trap at the very
 * end hardly ever comes back, so it does not count. */
static void note_end(struct survey *survey)
{
    struct fragment *fragment = survey->fragment;
    size_t last = survey->instructions.count;
    while (last > 1 && x86_is_padding(&survey->instructions.items[last - 1]) &&
           !(program_marks(survey->program, survey->instructions.items[last - 1].address) & MARK_JUMPED_TO))
        last--;
    if (!last)
        return;
    const struct x86_outline *outline = &survey->instructions.items[last - 1];
    fragment->ends_flow = !x86_continues(outline->flow);
    if (!fragment->ends_flow && !x86_is_call(outline->flow) && outline->flow != X86_TRAP &&
        confirm_transfer(survey, outline, fragment->end)) {
        program_mark(survey->program, fragment->end, MARK_JUMPED_TO);
        vector_push(survey->xrefs, (struct xref){fragment->end, fragment->start, XREF_JUMP});
    }
}

static bool is_copyable(const struct cfi_row *row)
{
    return row->registers[CFI_RETURN_ADDRESS].kind != CFI_UNSPECIFIED && !cfi_row_depends_on_position(row);
}

/* Adds an xref for each instruction under the current row whose operand may be the return address. `*next` is the
 * first instruction that has not been looked at. */
static void find_return_address_operands(struct survey *survey, const struct cfi_rows *rows, size_t *next)
{
    int16_t offset = (int16_t)(rows->row.cfa_offset + rows->row.registers[CFI_RETURN_ADDRESS].value);
    for (; *next < survey->instructions.count && survey->instructions.items[*next].address < rows->end; ++*next) {
        const struct x86_outline *outline = &survey->instructions.items[*next];
        if ((outline->traits & X86_IS_ON_STACK) && outline->stack_offset == offset)
            vector_push(survey->xrefs, (struct xref){outline->address, outline->address, XREF_RETURN_ADDRESS});
    }
}

static bool saves_callee_saved(const struct cfi_row *row)
{
    static const uint8_t dwarf_numbers[] = {3, 12, 13, 14, 15};
    for (size_t i = 0; i < COUNT_OF(dwarf_numbers); i++)
        if (row->registers[dwarf_numbers[i]].kind == CFI_AT_OFFSET)
            return true;
    return false;
}

/* Notes what the FDE says of the fragment, and pins it if its rows could not be copied. */
static void check_unwind_rows(struct survey *survey)
{
    struct fragment *fragment = survey->fragment;
    const struct cfi_cie *cie = cfi_entry_cie(&survey->program->eh_frame, fragment->unwind_entry);
    if (cie->is_signal_frame)
        fragment_pin(fragment, STAY_SIGNAL_FRAME);
    struct cfi_rows rows;
    cfi_rows_init(&rows, cie, &fragment->unwind_entry->fde);
    for (size_t next = 0; cfi_rows_next(&rows) && is_copyable(&rows.row);) {
        if (rows.start == fragment->start)
            fragment->starts_inside_frame = !cfi_row_has_no_frame(&rows.row);
        fragment->saves_callee_saved |= saves_callee_saved(&rows.row);
        find_return_address_operands(survey, &rows, &next);
    }
    if (rows.failed || !is_copyable(&rows.row) || cie->return_register != CFI_RETURN_ADDRESS)
        fragment_pin(fragment, STAY_UNWIND_RULES);
}

static void find_landing_pads(struct program *program, struct fragment *fragment, address_vector *pads)
{
    lsda_site_vector sites = {0};
    struct lsda_handlers handlers = {0};
    if (!fragment_read_exceptions(program, fragment, &sites, &handlers))
        fragment_pin(fragment, STAY_EXCEPTION_TABLE);
    vector_for_each (site, &sites) {
        if (site->landing_pad) {
            program_mark(program, site->landing_pad, MARK_ENTERED);
            vector_push(pads, site->landing_pad);
        }
    }
    vector_deinit(&sites);
    vector_deinit(&handlers.types);
}

/* Pins a fragment that lies in the PLT, or whose bytes may change at run time. */
static void check_place(const struct program *program, struct fragment *fragment)
{
    if (is_in_plt(program->image, fragment->start))
        fragment_pin(fragment, STAY_PLT_STUB);
    if ((image_segment_at(program->image, fragment->start)->p_flags & PF_W) ||
        relocations_touch(&program->relocations, fragment->start, fragment->end - fragment->start))
        fragment_pin(fragment, STAY_CHANGING_CODE);
}

void survey_fragment(struct program *program, struct fragment *fragment, xref_vector *xrefs)
{
    struct survey survey = {program, fragment, fragment_code(program, fragment), .xrefs = xrefs};
    check_place(program, fragment);
    if (fragment->unwind_entry)
        find_landing_pads(program, fragment, &survey.entries);
    vector_reserve(&survey.instructions, survey.code.size / 3);
    if (!decode_straight(survey.code, fragment->start, fragment->end, &survey.instructions) || !is_consistent(&survey))
        trace_flow(&survey);
    drop_opening_data(&survey);
    if (fragment->unwind_entry)
        check_unwind_rows(&survey);
    vector_for_each (outline, &survey.instructions) {
        note_instruction(&survey, outline);
        if (outline > survey.instructions.items && outline[-1].flow != X86_NEXT)
            note_pair(&survey, outline - 1, outline);
    }
    note_entry(&survey);
    note_end(&survey);
    fragment->instruction_count = (uint32_t)survey.instructions.count;
    vector_deinit(&survey.instructions);
    vector_deinit(&survey.entries);
    free(survey.reached);
}

/* Decoding falls back into step within a few instructions after data, so one pass finds nearly every branch. What does
 * not decode may be an instruction of any length, so each length is tried. */
void survey_unknown_bytes(struct program *program, struct span bytes, xref_vector *xrefs)
{
    const uint32_t any_length = (2U << X86_MAX_INSTRUCTION_SIZE) - 1;
    struct span code = program_code_at(program, bytes.address);
    uint32_t starts = 1; /* a bit for each byte from `address` on */
    for (uint64_t address = bytes.address; address < bytes.address + bytes.size; address++, starts >>= 1) {
        struct x86_outline outline;
        if (!(starts & 1))
            continue;
        if (!x86_decode_outline(code, address, &outline)) {
            starts |= any_length;
            continue;
        }
        starts |= 1U << outline.size;
        if (x86_is_direct(&outline))
            program_mark(program, outline.target, MARK_SUSPECT);
        else
            note_operands(program, &outline, 0, xrefs);
    }
}
