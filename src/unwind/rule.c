/* Looks up the unwind row of an address, compresses it into a rule, and takes the full step that a row describes. */
#include "unwind/rule.h"

#include "base/numbers.h"
#include "binary/cfi/pointer.h"

enum {
    SEARCH_TABLE_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4,
    SEARCH_ENTRY_SIZE = 8,
};

/* Parses an FDE. `cie` caches the last CIE that was read, which is usually the right one. */
static bool read_fde(struct span memory, const struct cfi_record *record, struct cfi_cie *cie, struct cfi_fde *fde)
{
    if (cie->address != record->cie_address) {
        struct cursor cursor = cursor_at(memory, record->cie_address);
        struct cfi_record cie_record = cfi_next_record(&cursor);
        if (!cfi_parse_cie(&cie_record, cie)) {
            cie->address = 0;
            return false;
        }
    }
    return record->kind == CFI_RECORD_FDE && cfi_parse_fde(record, cie, fde);
}

/* Reads a field of .eh_frame_hdr's index, and returns the address that it stands for. */
static uint64_t search_field(const struct unwind_module *module, uint64_t address)
{
    struct cursor field = cursor_at(module->memory, address);
    return module->table.header + (uint64_t)(int32_t)cursor_u32(&field);
}

/* Returns where to look for the address's FDE, or zero. With a usable index, that is the only record that may cover the
 * address, and `is_only_one` is set. Otherwise it is the start of .eh_frame, for a linear search. */
static uint64_t find_records(const struct unwind_module *module, uint64_t address, bool *is_only_one)
{
    *is_only_one = false;
    if (!module->table.header)
        return module->table.section;
    struct cursor cursor = cursor_at(module->memory, module->table.header);
    uint8_t header[CFI_HEADER_BYTES];
    cursor_read(&cursor, header, sizeof header);
    uint64_t frames = cfi_read_pointer(&cursor, header[CFI_HEADER_SECTION_ENCODING]);
    if (header[CFI_HEADER_COUNT_ENCODING] == DW_EH_PE_omit ||
        header[CFI_HEADER_ENTRY_ENCODING] != SEARCH_TABLE_ENCODING)
        return frames;
    uint64_t count = cfi_read_number(&cursor, header[CFI_HEADER_COUNT_ENCODING]);
    uint64_t entry = cursor_address(&cursor);
    if (!count || count > cursor_remaining(&cursor) / SEARCH_ENTRY_SIZE)
        return 0;
    for (; count > 1; count -= count / 2)
        if (search_field(module, entry + count / 2 * SEARCH_ENTRY_SIZE) <= address)
            entry += count / 2 * SEARCH_ENTRY_SIZE;
    *is_only_one = true;
    return search_field(module, entry + 4);
}

static bool find_fde(const struct unwind_module *module, uint64_t address, struct cfi_cie *cie, struct cfi_fde *fde)
{
    bool is_only_one;
    uint64_t first = find_records(module, address, &is_only_one);
    struct cursor cursor = cursor_at(module->memory, first);
    cie->address = 0;
    for (bool goes_on = first; goes_on; goes_on = goes_on && !is_only_one) {
        struct cfi_record record = cfi_next_record(&cursor);
        if (record.kind == CFI_RECORD_FDE && record.cie_address && read_fde(module->memory, &record, cie, fde) &&
            in_range(address, fde->start, fde->size))
            return true;
        goes_on = record.kind == CFI_RECORD_FDE || record.kind == CFI_RECORD_CIE;
    }
    return false;
}

bool find_row(const struct unwind_module *module, uint64_t address, struct found_row *found)
{
    struct cfi_cie cie;
    struct cfi_fde fde;
    struct cfi_rows rows;
    address -= module->bias;
    if (!find_fde(module, address, &cie, &fde) || cie.return_register != CFI_RETURN_ADDRESS)
        return false;
    cfi_rows_init(&rows, &cie, &fde);
    if (!cfi_rows_seek(&rows, address))
        return false;
    found->row = rows.row;
    found->range = (struct span){NULL, fde.size, fde.start};
    found->is_signal_frame = cie.is_signal_frame;
    return true;
}

/* Whether the row is that of the kernel's signal frame, whose CFA is the %rsp saved in the ucontext_t, at %rsp +
 * 160. */
static bool restores_context(const struct cfi_row *row)
{
    const uint8_t *bytes = row->cfa_expression.expression;
    return row->cfa_expression.value == 4 && bytes[0] == DW_OP_breg7 && bytes[1] == 0xa0 && bytes[2] == 1 &&
           bytes[3] == DW_OP_deref;
}

static bool is_unchanged(const struct cfi_rule *rule)
{
    return rule->kind == CFI_UNSPECIFIED || rule->kind == CFI_SAME_VALUE;
}

uint32_t rule_of_row(const struct found_row *found)
{
    const struct cfi_row *row = &found->row;
    const struct cfi_rule *return_address = &row->registers[CFI_RETURN_ADDRESS];
    const struct cfi_rule *frame_pointer = &row->registers[UNWIND_FRAME_POINTER];
    if (return_address->kind == CFI_UNDEFINED)
        return rule_of_kind(RULE_OUTERMOST);
    if (found->is_signal_frame)
        return rule_of_kind(restores_context(row) ? RULE_SIGNAL : RULE_FULL);
    int64_t size = row->cfa_offset;
    int64_t rbp_depth = frame_pointer->kind == CFI_AT_OFFSET ? -(int64_t)frame_pointer->value : 0;
    bool is_plain = row->cfa_expression.kind == CFI_UNSPECIFIED &&
                    (row->cfa_register == CFI_STACK_POINTER || row->cfa_register == UNWIND_FRAME_POINTER) &&
                    return_address->kind == CFI_AT_OFFSET && return_address->value == -8 &&
                    is_unchanged(&row->registers[CFI_STACK_POINTER]) && (rbp_depth > 0 || is_unchanged(frame_pointer));
    if (!is_plain || size <= 0 || size / 8 > UINT16_MAX || rbp_depth > size || rbp_depth / 8 > RULE_MAX_RBP_DEPTH ||
        (size | rbp_depth) % 8)
        return rule_of_kind(RULE_FULL);
    return rule_of_kind(row->cfa_register == CFI_STACK_POINTER ? RULE_FROM_STACK_POINTER : RULE_FROM_FRAME_POINTER) |
           (uint32_t)(rbp_depth / 8 << RULE_RBP_SHIFT | size / 8);
}

static enum unwind_end value_of_register(const struct unwind_registers *registers, uint64_t number, uint64_t *value)
{
    if (!register_is_known(registers, number))
        return UNWIND_NEEDS_REGISTER;
    *value = registers->values[number];
    return UNWIND_GOES_ON;
}

/* Recovers the caller's register `number` by its rule. On entry, `value` must hold the CFA. */
static enum unwind_end recover(struct unwind_walk *walk, const struct cfi_rule *rule, uint32_t number,
                               const struct unwind_registers *registers, uint64_t *value)
{
    enum unwind_end end = UNWIND_GOES_ON;
    if (is_unchanged(rule))
        return number == CFI_STACK_POINTER ? end : value_of_register(registers, number, value);
    if (rule->kind == CFI_UNDEFINED || rule->kind == CFI_IN_REGISTER)
        return value_of_register(registers, rule->kind == CFI_UNDEFINED ? CFI_REGISTERS : (uint64_t)rule->value, value);
    if (rule->kind == CFI_AT_OFFSET || rule->kind == CFI_IS_OFFSET)
        *value += (uint64_t)(int64_t)rule->value;
    else
        end = evaluate(walk, rule, registers, value);
    if (end != UNWIND_GOES_ON || rule->kind == CFI_IS_OFFSET || rule->kind == CFI_IS_EXPRESSION)
        return end;
    /* An epilogue's rows still name the stack words that it has popped, and a copy of the stack no longer has those.
     * The register then holds the value already. */
    bool is_popped = *value < registers->values[CFI_STACK_POINTER] && number != CFI_RETURN_ADDRESS;
    if (unwind_read(walk, *value, sizeof *value, value))
        return end;
    return is_popped ? value_of_register(registers, number, value) : UNWIND_BAD_STACK;
}

enum unwind_end step_by_row(struct unwind_walk *walk, const struct cfi_row *row, struct unwind_registers *registers)
{
    uint64_t cfa = 0;
    bool has_expression = row->cfa_expression.kind != CFI_UNSPECIFIED;
    enum unwind_end end = has_expression ? evaluate(walk, &row->cfa_expression, registers, &cfa)
                                         : value_of_register(registers, row->cfa_register, &cfa);
    cfa += has_expression ? 0 : (uint64_t)(int64_t)row->cfa_offset;
    struct unwind_registers caller;
    caller.known = 0;
    for (uint32_t number = 0; end == UNWIND_GOES_ON && number < UNWIND_REGISTERS; number++) {
        caller.values[number] = cfa;
        enum unwind_end recovered = recover(walk, &row->registers[number], number, registers, &caller.values[number]);
        caller.known |= (uint32_t)(recovered == UNWIND_GOES_ON) << number;
        if (number == CFI_STACK_POINTER || number == CFI_RETURN_ADDRESS)
            end = recovered;
    }
    if (end == UNWIND_GOES_ON)
        *registers = caller;
    return end;
}
