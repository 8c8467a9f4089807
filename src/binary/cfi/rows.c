/* Interprets the call frame instructions (DW_CFA_*) of a CIE and an FDE, and compares and adjusts rows. */
#include "binary/cfi/rows.h"

#include "base/numbers.h"

#include <dwarf.h>

enum {
    HIGH_OPCODE = 0xc0,
    LOW_OPERAND = 0x3f,
};

/* Multiplies an operand by its factor, and fails the reader if the product does not fit. */
static int32_t scaled(struct cfi_rows *rows, int64_t number, int64_t factor)
{
    int32_t product = 0;
    rows->failed |= __builtin_mul_overflow(number, factor, &product);
    return product;
}

static int32_t read_plain(struct cfi_rows *rows)
{
    return scaled(rows, (int64_t)cursor_uleb(&rows->program), 1);
}

static int32_t read_factored(struct cfi_rows *rows, bool is_signed)
{
    return scaled(rows, (int64_t)cursor_leb(&rows->program, is_signed), rows->cie->data_alignment);
}

static uint32_t checked_register(struct cfi_rows *rows, uint64_t number)
{
    rows->failed |= number >= CFI_REGISTERS;
    return number < CFI_REGISTERS ? (uint32_t)number : 0;
}

static uint32_t read_register(struct cfi_rows *rows)
{
    return checked_register(rows, cursor_uleb(&rows->program));
}

static struct cfi_rule read_expression(struct cfi_rows *rows, enum cfi_rule_kind kind)
{
    int32_t size = read_plain(rows);
    struct span expression = cursor_take(&rows->program, (uint64_t)size);
    return (struct cfi_rule){kind, (int32_t)expression.size, expression.bytes};
}

static struct cfi_rule rule(enum cfi_rule_kind kind, int32_t value)
{
    return (struct cfi_rule){.kind = kind, .value = value};
}

/* The rule that `opcode` gives to a register whose number was just read. */
static struct cfi_rule read_rule(struct cfi_rows *rows, uint8_t opcode, uint32_t number)
{
    switch (opcode) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        return rule(CFI_AT_OFFSET, read_factored(rows, opcode == DW_CFA_offset_extended_sf));
    case DW_CFA_GNU_negative_offset_extended:
        return rule(CFI_AT_OFFSET, scaled(rows, read_factored(rows, false), -1));
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        return rule(CFI_IS_OFFSET, read_factored(rows, opcode == DW_CFA_val_offset_sf));
    case DW_CFA_restore_extended:
        return rows->initial.registers[number];
    case DW_CFA_undefined:
        return rule(CFI_UNDEFINED, 0);
    case DW_CFA_same_value:
        return rule(CFI_SAME_VALUE, 0);
    case DW_CFA_register:
        return rule(CFI_IN_REGISTER, (int32_t)read_register(rows));
    case DW_CFA_expression:
        return read_expression(rows, CFI_AT_EXPRESSION);
    case DW_CFA_val_expression:
        return read_expression(rows, CFI_IS_EXPRESSION);
    default:
        rows->failed = true;
        return rule(CFI_UNSPECIFIED, 0);
    }
}

static void set_rule(struct cfi_rows *rows, uint8_t opcode, uint32_t number)
{
    rows->row.registers[number] = read_rule(rows, opcode, number);
}

static void set_cfa_register(struct cfi_rows *rows)
{
    rows->row.cfa_register = read_register(rows);
    rows->row.cfa_expression = rule(CFI_UNSPECIFIED, 0);
}

static void remember_row(struct cfi_rows *rows)
{
    if (rows->remembered_count == CFI_REMEMBERED_ROWS)
        rows->failed = true;
    else
        rows->remembered[rows->remembered_count++] = rows->row;
}

/* Runs DW_CFA_restore_state. As in libgcc, that leaves the size of the pushed arguments as it is. */
static void restore_row(struct cfi_rows *rows)
{
    uint32_t arguments_size = rows->row.arguments_size;
    if (rows->remembered_count)
        rows->row = rows->remembered[--rows->remembered_count];
    else
        rows->failed = true;
    rows->row.arguments_size = arguments_size;
}

/* Runs one instruction, and returns how many code units it advances. */
static uint32_t run_instruction(struct cfi_rows *rows)
{
    uint8_t opcode = cursor_u8(&rows->program);
    switch (opcode & HIGH_OPCODE ? opcode & HIGH_OPCODE : opcode) {
    case DW_CFA_advance_loc:
        return opcode & LOW_OPERAND;
    case DW_CFA_advance_loc1:
        return cursor_u8(&rows->program);
    case DW_CFA_advance_loc2:
        return cursor_u16(&rows->program);
    case DW_CFA_advance_loc4:
        return cursor_u32(&rows->program);
    case DW_CFA_offset:
        set_rule(rows, DW_CFA_offset_extended, checked_register(rows, opcode & LOW_OPERAND));
        break;
    case DW_CFA_restore:
        set_rule(rows, DW_CFA_restore_extended, checked_register(rows, opcode & LOW_OPERAND));
        break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
        set_cfa_register(rows);
        rows->row.cfa_offset = opcode == DW_CFA_def_cfa ? read_plain(rows) : read_factored(rows, true);
        break;
    case DW_CFA_def_cfa_register:
        set_cfa_register(rows);
        break;
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        rows->row.cfa_offset = opcode == DW_CFA_def_cfa_offset ? read_plain(rows) : read_factored(rows, true);
        break;
    case DW_CFA_def_cfa_expression:
        rows->row.cfa_expression = read_expression(rows, CFI_IS_EXPRESSION);
        break;
    case DW_CFA_GNU_args_size:
        rows->row.arguments_size = (uint32_t)read_plain(rows);
        break;
    case DW_CFA_remember_state:
        remember_row(rows);
        break;
    case DW_CFA_restore_state:
        restore_row(rows);
        break;
    case DW_CFA_nop:
        break;
    default:
        set_rule(rows, opcode, read_register(rows));
    }
    return 0;
}

/* Runs up to the first instruction that advances, and returns the distance; zero at the program's end. */
static uint64_t run_to_advance(struct cfi_rows *rows)
{
    uint64_t distance = 0;
    while (!distance && !rows->failed && cursor_remaining(&rows->program))
        distance = run_instruction(rows) * rows->cie->code_alignment;
    rows->failed |= rows->program.failed;
    return distance;
}

void cfi_rows_init(struct cfi_rows *rows, const struct cfi_cie *cie, const struct cfi_fde *fde)
{
    /* Unwinders take a return address with no rule as unchanged. That is made explicit here, so that the row keeps its
     * meaning when it is encoded under a CIE that does have a rule. */
    rows->row = rows->initial = (struct cfi_row){.registers[CFI_RETURN_ADDRESS].kind = CFI_SAME_VALUE};
    rows->start = rows->end = fde->start;
    rows->limit = fde->start + fde->size;
    rows->failed = false;
    rows->remembered_count = 0;
    rows->cie = cie;
    rows->program = cursor_over(cie->instructions);
    if (run_to_advance(rows))
        rows->failed = true;
    rows->initial = rows->row;
    rows->program = cursor_over(fde->instructions);
}

bool cfi_rows_next(struct cfi_rows *rows)
{
    if (rows->failed || rows->end == rows->limit)
        return false;
    uint64_t distance = run_to_advance(rows);
    rows->start = rows->end;
    rows->end = distance ? rows->start + min_u64(distance, rows->limit - rows->start) : rows->limit;
    return !rows->failed;
}

bool cfi_rows_seek(struct cfi_rows *rows, uint64_t address)
{
    while (cfi_rows_next(rows))
        if (address < rows->end)
            return true;
    return false;
}

struct cfi_row cfi_entry_row(void)
{
    struct cfi_row row = {.cfa_register = CFI_STACK_POINTER, .cfa_offset = 8};
    row.registers[CFI_RETURN_ADDRESS] = rule(CFI_AT_OFFSET, -8);
    return row;
}

static bool cfa_follows_stack_pointer(const struct cfi_row *row)
{
    return row->cfa_expression.kind == CFI_UNSPECIFIED && row->cfa_register == CFI_STACK_POINTER;
}

bool cfi_row_has_no_frame(const struct cfi_row *row)
{
    return cfa_follows_stack_pointer(row) && row->cfa_offset == 8;
}

/* Scans an expression for a use of DWARF register 16. Only the usual operands are skipped. Any other operand byte may
 * be mistaken for such an opcode, which errs on the safe side. */
static bool reads_instruction_pointer(const struct cfi_rule *rule)
{
    for (int32_t i = 0; rule->expression && i < rule->value; i++) {
        uint8_t byte = rule->expression[i];
        if (byte == DW_OP_breg16 || byte == DW_OP_reg16)
            return true;
        if ((byte >= DW_OP_breg0 && byte <= DW_OP_breg15) || byte == DW_OP_plus_uconst)
            while (++i < rule->value && (rule->expression[i] & 0x80))
                ;
    }
    return false;
}

bool cfi_row_depends_on_position(const struct cfi_row *row)
{
    bool depends = reads_instruction_pointer(&row->cfa_expression);
    for (uint32_t number = 0; number < CFI_REGISTERS; number++)
        depends |= reads_instruction_pointer(&row->registers[number]);
    return depends;
}

void cfi_row_deepen(struct cfi_row *row, int32_t depth)
{
    if (cfa_follows_stack_pointer(row))
        row->cfa_offset = (int32_t)((uint32_t)row->cfa_offset + (uint32_t)depth);
}

bool cfi_rules_equal(const struct cfi_rule *a, const struct cfi_rule *b)
{
    if (a->kind != b->kind || a->value != b->value)
        return false;
    return a->expression == b->expression || __builtin_memcmp(a->expression, b->expression, (size_t)a->value) == 0;
}

bool cfi_rows_equal(const struct cfi_row *a, const struct cfi_row *b)
{
    if (!cfi_rules_equal(&a->cfa_expression, &b->cfa_expression) || a->arguments_size != b->arguments_size)
        return false;
    if (a->cfa_expression.kind == CFI_UNSPECIFIED &&
        (a->cfa_register != b->cfa_register || a->cfa_offset != b->cfa_offset))
        return false;
    for (uint32_t number = 0; number < CFI_REGISTERS; number++)
        if (!cfi_rules_equal(&a->registers[number], &b->registers[number]))
            return false;
    return true;
}
