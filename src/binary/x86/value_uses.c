/* Each step notes what the instruction does with the value, and then updates where the value is. */
#include "binary/x86/value_uses.h"

#include "base/numbers.h"

enum {
    ARGUMENT_REGISTERS = 0x03c6 /* rdi, rsi, rdx, rcx, r8 and r9 */
};

static bool is_stack_word(const struct x86_operand *operand)
{
    return operand->kind == X86_OPERAND_MEMORY && (operand->base == X86_RSP || operand->base == X86_RBP) &&
           operand->index == X86_NO_REGISTER && operand->size == sizeof(uint64_t);
}

static bool is_in_register(const struct x86_value_uses *value, uint8_t reg)
{
    return value->registers & x86_state_of(reg);
}

static bool holds(const struct x86_value_uses *value, const struct x86_operand *operand)
{
    if (operand->kind == X86_OPERAND_REGISTER)
        return operand->size >= 4 && is_in_register(value, operand->base);
    for (uint8_t i = 0; i < value->word_count && is_stack_word(operand); i++)
        if (operand->base == value->words[i].base && operand->value == value->words[i].offset)
            return true;
    return false;
}

/* Whether the operand addresses memory at or above one of the registers. A negative offset does not count: checks
 * for control-flow integrity read a word just before a function, which says nothing of the function itself. */
static bool points_through(x86_state registers, const struct x86_operand *operand)
{
    return operand->kind == X86_OPERAND_MEMORY && operand->value >= 0 &&
           ((registers & x86_state_of(operand->base)) ||
            ((registers & x86_state_of(operand->index)) && operand->scale == 1));
}

/* Whether the instruction adds a positive constant to its destination. */
static bool raises(const struct x86_instruction *instruction)
{
    const struct x86_operand *source = &instruction->source;
    return instruction->operation == X86_INCREMENT ||
           (instruction->operation == X86_ADD && source->kind == X86_OPERAND_IMMEDIATE && source->value > 0);
}

/* Takes an instruction that has the value as one of its operands. */
static void note_arithmetic(struct x86_value_uses *value, const struct x86_instruction *instruction)
{
    bool has_constant = instruction->source.kind == X86_OPERAND_IMMEDIATE;
    /* A small number is no address, but something like NULL or SIG_IGN. */
    if (instruction->operation == X86_COMPARE && (!has_constant || instruction->source.value >= PAGE_BYTES)) {
        value->uses |= X86_USE_COMPARISON;
        value->was_just_compared = true;
    } else if (instruction->operation == X86_SUBTRACT && !has_constant) {
        value->uses |= holds(value, &instruction->source) ? X86_USE_ORIGIN : X86_USE_END;
    } else if (instruction->operation == X86_ADD && !has_constant) {
        value->uses |= X86_USE_BASE;
    } else if (raises(instruction)) {
        value->is_raised = true;
        value->uses |= is_stack_word(&instruction->destination) ? X86_USE_RESUME_BEHIND : 0U;
    }
}

/* Notes that the value is copied to `destination`. */
static void note_move(struct x86_value_uses *value, const struct x86_operand *destination)
{
    if (destination->kind == X86_OPERAND_REGISTER) {
        value->registers |= x86_state_of(destination->base);
        return;
    }
    value->uses |= X86_USE_STORE;
    if (is_stack_word(destination) && value->word_count < COUNT_OF(value->words)) {
        value->words[value->word_count++] = (struct x86_stack_word){(int32_t)destination->value, destination->base};
        value->uses |= value->is_raised ? X86_USE_RESUME_BEHIND : 0U;
    }
}

void x86_value_uses_init(struct x86_value_uses *value, const struct x86_instruction *producer)
{
    *value = (struct x86_value_uses){0};
    bool is_subtracted = producer->operation == X86_SUBTRACT;
    if (producer->operation == X86_MOVE || producer->operation == X86_LOAD_ADDRESS)
        note_move(value, &producer->destination);
    else if (is_subtracted)
        value->uses = X86_USE_ORIGIN;
    else
        note_arithmetic(value, producer);
}

/* An instruction that tests the carry flag after the comparison asks for the order of the two sides. */
static void note_condition(struct x86_value_uses *value, const struct x86_instruction *instruction)
{
    if (value->was_just_compared && instruction->reads != X86_EVERYTHING && (instruction->reads & X86_CARRY_FLAG))
        value->uses |= X86_USE_ORDER;
    value->was_just_compared &= !(instruction->writes & X86_FLAGS);
}

/* Returns whether the `lea` leaves the value in its destination. */
static bool note_sum(struct x86_value_uses *value, const struct x86_operand *sum)
{
    if (sum->kind != X86_OPERAND_MEMORY || !(is_in_register(value, sum->base) || is_in_register(value, sum->index)))
        return false;
    value->uses |= sum->index != X86_NO_REGISTER ? X86_USE_BASE : 0U;
    value->is_raised |= sum->value > 0;
    return sum->index == X86_NO_REGISTER;
}

static void note_transfer(struct x86_value_uses *value, const struct x86_instruction *instruction)
{
    const struct x86_operand *operand = &instruction->destination;
    bool is_indirect = instruction->outline.flow == X86_INDIRECT_JUMP || instruction->outline.flow == X86_INDIRECT_CALL;
    bool is_pushed = x86_pushed(instruction) & value->registers;
    if (is_pushed)
        value->uses |= X86_USE_STORE;
    if (value->is_raised && (is_pushed || (is_indirect && holds(value, operand))))
        value->uses |= X86_USE_RESUME_BEHIND;
}

static bool may_change(const struct x86_stack_word *word, const struct x86_instruction *instruction)
{
    const struct x86_operand *destination = &instruction->destination;
    if (instruction->writes & x86_state_of(word->base))
        return true; /* for rsp that includes a call, whose callee may have been given the word */
    return instruction->writes_memory && destination->kind == X86_OPERAND_MEMORY && destination->base == word->base &&
           destination->value < word->offset + (int64_t)sizeof(uint64_t) &&
           word->offset < destination->value + destination->size;
}

static void forget_changed_words(struct x86_value_uses *value, const struct x86_instruction *instruction)
{
    uint8_t kept = 0;
    for (uint8_t i = 0; i < value->word_count; i++)
        if (!may_change(&value->words[i], instruction))
            value->words[kept++] = value->words[i];
    value->word_count = kept;
}

static void note_access(struct x86_value_uses *value, const struct x86_operand *operand)
{
    value->uses |= points_through(value->registers, operand) ? X86_USE_ACCESS : 0U;
    value->uses |= points_through(value->sums, operand) ? X86_USE_ACCESS_BY_SUM : 0U;
}

bool x86_value_uses_step(struct x86_value_uses *value, const struct x86_instruction *instruction)
{
    const struct x86_operand *destination = &instruction->destination;
    const struct x86_operand *source = &instruction->source;
    uint8_t operation = instruction->operation;
    /* C++ tests the low bit of a pointer to a member function, and reads through it only if that is set. */
    bool is_masked =
        (operation == X86_TEST || operation == X86_AND) && source->kind == X86_OPERAND_IMMEDIATE && source->value == 1;
    if (is_masked && is_in_register(value, destination->base))
        return false;

    note_condition(value, instruction);
    note_transfer(value, instruction);
    bool is_lea = operation == X86_LOAD_ADDRESS;
    bool is_term = holds(value, destination) || holds(value, source);
    bool is_moved = is_lea ? note_sum(value, source) : operation == X86_MOVE && holds(value, source);
    bool is_summed = is_lea ? !is_moved && points_through(value->registers, source)
                            : is_term && operation == X86_ADD && source->kind != X86_OPERAND_IMMEDIATE;
    bool is_kept = holds(value, destination) && raises(instruction);
    if (!is_lea) {
        note_access(value, destination);
        note_access(value, source);
    }
    if (is_term)
        note_arithmetic(value, instruction);

    value->registers &= is_kept ? X86_EVERYTHING : ~instruction->writes;
    value->sums = (value->sums & ~instruction->writes) |
                  (is_summed && destination->kind == X86_OPERAND_REGISTER ? x86_state_of(destination->base) : 0);
    forget_changed_words(value, instruction);
    if (is_moved)
        note_move(value, destination);
    return value->registers || value->sums || value->was_just_compared || value->word_count;
}

struct x86_value_uses x86_value_uses_in_callee(const struct x86_value_uses *value)
{
    return (struct x86_value_uses){.registers = value->registers & ARGUMENT_REGISTERS};
}
