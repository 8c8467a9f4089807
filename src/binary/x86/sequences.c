/* Encodes the sequences that sequences.h lists, each of which has its assembly there. */
#include "binary/x86/sequences.h"

#include "base/numbers.h"

/* Opcode extensions, which go in the `reg` field of the ModRM byte. */
enum {
    INCREMENT = 0,
    TEST = 0,
    CALL = 2,
    JUMP = 4,
    PUSH = 6,
    COMPARE = 7,
};

enum {
    LOCK_PREFIX = 0xf0,
};

static void put_bytes(struct x86_code *code, const char *bytes)
{
    while (*bytes)
        x86_put_byte(code, (uint8_t)*bytes++);
}

/* lahf and seto take a tenth of the time of pushf and popf. */
void x86_put_save_flags(struct x86_code *code)
{
    x86_put_lower_stack(code, X86_RED_ZONE);
    x86_put_push(code, X86_RAX);
    put_bytes(code, "\x9f\x0f\x90\xc0"); /* lahf; seto %al */
    x86_put_push(code, X86_RAX);
    x86_put_operation(code, X86_OPCODE_LOAD, true, X86_RAX, x86_at_offset(X86_RSP, 8), 0);
}

void x86_put_restore_flags(struct x86_code *code)
{
    x86_put_pop(code, X86_RAX);
    put_bytes(code, "\x04\x7f\x9e"); /* add $127, %al, which overflows if seto gave 1; sahf */
    x86_put_pop(code, X86_RAX);
    x86_put_lower_stack(code, -X86_RED_ZONE);
}

void x86_put_increment(struct x86_code *code, uint64_t counter, bool is_atomic)
{
    if (is_atomic)
        x86_put_byte(code, LOCK_PREFIX);
    x86_put_operation(code, X86_OPCODE_GROUP_5, true, INCREMENT, x86_at_address(counter), 0);
}

/* `lea -128(%rsp), %rsp; push reg` */
static void borrow(struct x86_code *code, uint8_t reg)
{
    x86_put_lower_stack(code, X86_RED_ZONE);
    x86_put_push(code, reg);
}

/* `pop reg; lea 128(%rsp), %rsp` */
static void give_back(struct x86_code *code, uint8_t reg)
{
    x86_put_pop(code, reg);
    x86_put_lower_stack(code, -X86_RED_ZONE);
}

void x86_put_increment_through(struct x86_code *code, uint64_t counter, uint8_t scratch)
{
    if (scratch == X86_NO_REGISTER) {
        borrow(code, X86_RAX);
        x86_put_increment_through(code, counter, X86_RAX);
        give_back(code, X86_RAX);
        return;
    }
    x86_put_operation(code, X86_OPCODE_LOAD, true, scratch, x86_at_address(counter), 0);
    x86_put_operation(code, X86_OPCODE_LEA, true, scratch, x86_at_offset(scratch, 1), 0);
    x86_put_operation(code, X86_OPCODE_STORE, true, scratch, x86_at_address(counter), 0);
}

void x86_put_compare_integer(struct x86_code *code, uint8_t reg, int32_t value)
{
    bool is_short = fits_i8(value);
    x86_put_operation(code, is_short ? X86_OPCODE_SIGNED_8 : X86_OPCODE_IMMEDIATE_32, true, COMPARE,
                      x86_in_register(reg), 0);
    if (is_short)
        x86_put_byte(code, (uint8_t)value);
    else
        x86_put_i32(code, value);
}

void x86_put_compare_address(struct x86_code *code, uint8_t reg, uint64_t address)
{
    uint8_t scratch = reg == X86_RAX ? X86_RCX : X86_RAX;
    borrow(code, scratch);
    x86_put_set_address(code, scratch, address);
    x86_put_operation(code, X86_OPCODE_COMPARE, true, reg, x86_in_register(scratch), 0);
    give_back(code, scratch);
}

void x86_put_compare_word(struct x86_code *code, uint8_t reg, uint64_t word, int32_t distance)
{
    if (distance)
        x86_put_operation(code, X86_OPCODE_LEA, true, reg, x86_at_offset(reg, distance), 0);
    x86_put_operation(code, X86_OPCODE_COMPARE, true, reg, x86_at_address(word), 0);
    if (distance)
        x86_put_operation(code, X86_OPCODE_LEA, true, reg, x86_at_offset(reg, -distance), 0);
}

void x86_put_compare_operand(struct x86_code *code, struct x86_operand operand, uint64_t address, uint64_t addend,
                             enum x86_scratch scratch)
{
    if (scratch == X86_SCRATCH_NONE) {
        x86_put_operation(code, X86_OPCODE_IMMEDIATE_32, true, COMPARE, operand, 4);
        x86_put_i32(code, (int64_t)address);
        return;
    }
    if (scratch == X86_SCRATCH_PUSHED) {
        borrow(code, X86_GUARD_REGISTER);
        x86_put_compare_operand(code, operand, address, addend, X86_SCRATCH_FREE);
        give_back(code, X86_GUARD_REGISTER);
        return;
    }
    uint8_t reg = scratch == X86_SCRATCH_RAX ? X86_RAX : X86_GUARD_REGISTER;
    if (scratch == X86_SCRATCH_SPILLED)
        x86_put_operation(code, X86_OPCODE_STORE, true, reg, x86_at_offset(X86_RSP, -8), 0);
    x86_put_set_address(code, reg, address);
    if (addend)
        x86_put_operation(code, X86_OPCODE_ADD, true, reg, x86_at_address(addend), 0);
    x86_put_operation(code, X86_OPCODE_COMPARE, true, reg, operand, 0);
    if (scratch == X86_SCRATCH_SPILLED)
        x86_put_operation(code, X86_OPCODE_LOAD, true, reg, x86_at_offset(X86_RSP, -8), 0);
}

void x86_put_call_through(struct x86_code *code, struct x86_operand operand)
{
    x86_put_operation(code, X86_OPCODE_GROUP_5, false, CALL, operand, 0);
}

void x86_put_jump_through(struct x86_code *code, struct x86_operand operand)
{
    x86_put_operation(code, X86_OPCODE_GROUP_5, false, JUMP, operand, 0);
}

/* `lea -128(%rsp), %rsp`, unless inserted code has stepped over the red zone already. Returns how far it lowered
 * rsp. */
static int16_t step_over_red_zone(struct x86_code *code)
{
    if (code->depth >= X86_RED_ZONE)
        return 0;
    x86_put_lower_stack(code, X86_RED_ZONE);
    return X86_RED_ZONE;
}

void x86_put_test_gate(struct x86_code *code, uint64_t flag)
{
    x86_put_operation(code, X86_OPCODE_IMMEDIATE_8, false, COMPARE, x86_at_address(flag), 1);
    x86_put_byte(code, 0);
}

void x86_put_gate(struct x86_code *code, uint64_t flag, uint64_t helper)
{
    x86_put_test_gate(code, flag);
    x86_put_branch(code, X86_NOT_EQUAL, code->address, true);
    uint8_t skipped_from = code->size;
    x86_put_helper_call(code, NULL, 0, helper);
    code->bytes[skipped_from - 1] = code->size - skipped_from;
}

/* `push $word`, always with a 32-bit immediate. */
static void push_word(struct x86_code *code, uint32_t word)
{
    x86_put_byte(code, 0x68);
    x86_put_i32(code, (int32_t)word);
    x86_note_stack_change(code, 8);
}

void x86_put_helper_call(struct x86_code *code, const uint32_t *words, size_t count, uint64_t helper)
{
    int32_t lowered = step_over_red_zone(code) + 8 * (int32_t)count;
    for (size_t i = 0; i < count; i++)
        push_word(code, words[i]);
    x86_put_call(code, helper);
    if (lowered)
        x86_put_lower_stack(code, (int16_t)-lowered);
}

/* An instruction whose memory operand is `%gs:cursor`. Its SIB byte has no index, so the unused scale bits can mark
 * the instruction as a probe's. */
static void put_cursor_access(struct x86_code *code, uint8_t opcode, bool is_wide, uint8_t reg, int32_t cursor)
{
    struct x86_operand operand = x86_at_offset(X86_NO_REGISTER, cursor);
    operand.segment_prefix = X86_GS_PREFIX;
    x86_put_operation(code, opcode, is_wide, reg, operand, 0);
    code->bytes[code->size - sizeof cursor - 1] = X86_PROBE_SIB;
}

void x86_put_log(struct x86_code *code, int32_t cursor, uint32_t word, x86_log registers, uint8_t scratch)
{
    uint32_t count = (uint32_t)(registers >> 32);
    if (scratch == X86_NO_REGISTER) {
        x86_state taken = x86_state_of(X86_RSP) | x86_state_of(X86_RBP);
        for (uint32_t i = 0; i < count; i++)
            taken |= x86_state_of(registers >> 4 * i & 15);
        scratch = (uint8_t)__builtin_ctz(~taken);
        borrow(code, scratch);
        x86_put_log(code, cursor, word, registers, scratch);
        give_back(code, scratch);
        return;
    }
    put_cursor_access(code, X86_OPCODE_LOAD, true, scratch, cursor);
    for (uint32_t i = 0; i < count; i++)
        x86_put_operation(code, X86_OPCODE_STORE, true, registers >> 4 * i & 15,
                          x86_at_offset(scratch, (int32_t)(4 + 8 * i)), 0);
    x86_put_operation(code, X86_OPCODE_SET, false, 0, x86_at_offset(scratch, 0), 4);
    x86_put_i32(code, (int32_t)word);
    x86_put_operation(code, X86_OPCODE_LEA, true, scratch, x86_at_offset(scratch, (int32_t)(4 + 8 * count)), 0);
    put_cursor_access(code, X86_OPCODE_STORE, true, scratch, cursor);
}

void x86_put_cursor_check(struct x86_code *code, int32_t cursor, uint32_t bit, uint32_t word, uint64_t helper)
{
    put_cursor_access(code, X86_OPCODE_GROUP_3, false, TEST, cursor);
    x86_put_i32(code, bit);
    x86_put_branch(code, X86_NOT_EQUAL, code->address, true);
    uint8_t skipped_from = code->size;
    x86_put_helper_call(code, &word, 1, helper);
    code->bytes[skipped_from - 1] = code->size - skipped_from;
}

void x86_put_push_address(struct x86_code *code, uint64_t address)
{
    x86_put_push(code, X86_RAX);
    x86_put_set_address(code, X86_RAX, address);
    x86_put_operation(code, X86_OPCODE_EXCHANGE, true, X86_RAX, x86_at_offset(X86_RSP, 0), 0);
}

/* The opening that x86_put_report_target and x86_put_translate_target share:
 *
 *     lea   -128(%rsp), %rsp
 *     push  operand
 *     push  $site
 *     call  helper
 */
static void call_with_target(struct x86_code *code, const struct x86_instruction *branch, uint32_t site,
                             uint64_t helper)
{
    struct x86_operand destination = branch->destination;
    x86_put_lower_stack(code, X86_RED_ZONE);
    if (destination.base == X86_RSP)
        destination.value += X86_RED_ZONE;
    x86_put_operation(code, X86_OPCODE_GROUP_5, false, PUSH, destination, 0);
    x86_note_stack_change(code, 8);
    push_word(code, site);
    x86_put_call(code, helper);
}

void x86_put_report_target(struct x86_code *code, const struct x86_instruction *branch, uint32_t site, uint64_t helper)
{
    call_with_target(code, branch, site, helper);
    x86_put_lower_stack(code, -X86_HELPER_CALL_DEPTH);
}

/* `notrack jmp *destination` */
static void put_notrack_jump(struct x86_code *code, struct x86_operand destination)
{
    x86_put_byte(code, X86_NOTRACK_PREFIX);
    x86_put_jump_through(code, destination);
}

/* The stack pointer stays low across the jump. If it were raised first, a signal could overwrite the target. */
void x86_put_translate_target(struct x86_code *code, const struct x86_instruction *jump, uint32_t site, uint64_t helper)
{
    call_with_target(code, jump, site, helper);
    put_notrack_jump(code, x86_at_offset(X86_RSP, 8));
    x86_put_lower_stack(code, -X86_HELPER_CALL_DEPTH);
}

static struct x86_operand indexed(uint8_t base, uint8_t index, uint8_t scale, int64_t displacement)
{
    return (struct x86_operand){
        .kind = X86_OPERAND_MEMORY, .value = displacement, .base = base, .index = index, .scale = scale};
}

void x86_put_increment_by_index(struct x86_code *code, const struct x86_dispatch *dispatch, int64_t distance)
{
    x86_put_operation(code, X86_OPCODE_GROUP_5, true, INCREMENT,
                      indexed(dispatch->base, dispatch->index, sizeof(uint64_t), dispatch->displacement + distance), 0);
}

void x86_put_table_load(struct x86_code *code, const struct x86_dispatch *dispatch, int64_t distance, bool adds_base)
{
    struct x86_operand entry = indexed(dispatch->base, dispatch->index, dispatch->entry_size / dispatch->index_step,
                                       dispatch->displacement + distance);
    bool jumps = dispatch->loaded == X86_NO_REGISTER;
    if (adds_base) {
        uint8_t temporary = x86_dispatch_temporary(dispatch);
        uint8_t result = jumps ? temporary : dispatch->loaded;
        x86_put_operation(code, X86_OPCODE_LOAD, true, temporary, entry, 0);
        x86_put_operation(code, X86_OPCODE_LEA, true, result, indexed(dispatch->base, temporary, 1, 0), 0);
        if (jumps)
            put_notrack_jump(code, x86_in_register(result));
    } else if (jumps) {
        put_notrack_jump(code, entry);
    } else {
        uint8_t opcode = dispatch->entry_size == 4 ? X86_OPCODE_LOAD_SIGNED : X86_OPCODE_LOAD;
        x86_put_operation(code, opcode, true, dispatch->loaded, entry, 0);
    }
}
