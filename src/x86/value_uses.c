#include "x86/value_uses.h"

static bool is_stack_word(const struct x86_operand *operand)
{
    return operand->kind == X86_OPERAND_MEMORY && (operand->base == X86_RSP || operand->base == X86_RBP) &&
           operand->index == X86_NO_REGISTER && operand->size == sizeof(uint64_t);
}

static bool is_holder(const struct x86_value_uses *value, uint8_t reg)
{
    return value->holders & x86_state_of(reg);
}

static bool holds(const struct x86_value_uses *value, const struct x86_operand *operand)
{
    if (operand->kind == X86_OPERAND_REGISTER)
        return operand->size >= 4 && is_holder(value, operand->base);
    return is_stack_word(operand) && is_stack_word(&value->stack_word) && operand->base == value->stack_word.base &&
           operand->value == value->stack_word.value;
}

/* Checks for control-flow integrity read a word just before a function, which says nothing of the function itself. */
static bool points_through(const struct x86_value_uses *value, const struct x86_operand *operand)
{
    return operand->kind == X86_OPERAND_MEMORY && operand->value >= 0 &&
           (is_holder(value, operand->base) || (is_holder(value, operand->index) && operand->scale == 1));
}

static bool raises(const struct x86_instruction *instruction)
{
    const struct x86_operand *source = &instruction->source;
    return instruction->operation == X86_INCREMENT ||
           (instruction->operation == X86_ADD && source->kind == X86_OPERAND_IMMEDIATE && source->value > 0);
}

static void note_arithmetic(struct x86_value_uses *value, const struct x86_instruction *instruction)
{
    bool has_constant = instruction->source.kind == X86_OPERAND_IMMEDIATE;
    if (instruction->operation == X86_COMPARE) {
        value->uses |= X86_USE_COMPARISON;
        value->was_just_compared = true;
    } else if (instruction->operation == X86_SUBTRACT && !has_constant) {
        value->uses |= X86_USE_MEASURE | (holds(value, &instruction->source) ? X86_USE_ORIGIN : 0U);
    } else if (instruction->operation == X86_ADD && !has_constant) {
        value->uses |= X86_USE_BASE;
    } else if (raises(instruction)) {
        value->is_raised = true;
        value->uses |= is_stack_word(&instruction->destination) ? X86_USE_RESUME_BEHIND : 0U;
    }
}

static void note_move(struct x86_value_uses *value, const struct x86_operand *destination)
{
    if (destination->kind == X86_OPERAND_REGISTER) {
        value->holders |= x86_state_of(destination->base);
        return;
    }
    value->uses |= X86_USE_STORE;
    if (is_stack_word(destination)) {
        value->stack_word = *destination;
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
        value->uses = X86_USE_MEASURE | X86_USE_ORIGIN;
    else
        note_arithmetic(value, producer);
}

static void note_condition(struct x86_value_uses *value, const struct x86_instruction *instruction)
{
    if (value->was_just_compared && instruction->reads != X86_EVERYTHING && (instruction->reads & X86_CARRY_FLAG))
        value->uses |= X86_USE_MEASURE;
    value->was_just_compared &= !(instruction->writes & X86_FLAGS);
}

/* Returns whether the `lea` leaves the value in its destination. */
static bool note_sum(struct x86_value_uses *value, const struct x86_operand *sum)
{
    if (sum->kind != X86_OPERAND_MEMORY || !(is_holder(value, sum->base) || is_holder(value, sum->index)))
        return false;
    value->uses |= sum->index != X86_NO_REGISTER ? X86_USE_BASE : 0U;
    value->is_raised |= sum->value > 0;
    return sum->index == X86_NO_REGISTER;
}

static void note_transfer(struct x86_value_uses *value, const struct x86_instruction *instruction)
{
    const struct x86_operand *operand = &instruction->destination;
    bool is_indirect = instruction->outline.flow == X86_INDIRECT_JUMP || instruction->outline.flow == X86_INDIRECT_CALL;
    bool is_pushed = x86_pushed(instruction) & value->holders;
    if (is_pushed)
        value->uses |= X86_USE_STORE;
    if (value->is_raised && (is_pushed || (is_indirect && holds(value, operand))))
        value->uses |= X86_USE_RESUME_BEHIND;
}

static bool may_change_stack_word(const struct x86_value_uses *value, const struct x86_instruction *instruction)
{
    const struct x86_operand *word = &value->stack_word;
    const struct x86_operand *destination = &instruction->destination;
    if (instruction->writes & x86_state_of(word->base))
        return true;
    return instruction->writes_memory && destination->kind == X86_OPERAND_MEMORY && destination->base == word->base &&
           destination->value < word->value + word->size && word->value < destination->value + destination->size;
}

bool x86_value_uses_step(struct x86_value_uses *value, const struct x86_instruction *instruction)
{
    const struct x86_operand *destination = &instruction->destination;
    const struct x86_operand *source = &instruction->source;
    uint8_t operation = instruction->operation;
    /* C++ tests the low bit of a pointer to a member function, and reads through it only if that is set. */
    if (operation == X86_TEST && source->kind == X86_OPERAND_IMMEDIATE && is_holder(value, destination->base))
        return false;

    note_condition(value, instruction);
    note_transfer(value, instruction);
    bool is_moved =
        operation == X86_LOAD_ADDRESS ? note_sum(value, source) : operation == X86_MOVE && holds(value, source);
    bool is_kept = holds(value, destination) && raises(instruction);
    if (operation != X86_LOAD_ADDRESS && (points_through(value, destination) || points_through(value, source)))
        value->uses |= X86_USE_ACCESS;
    if (holds(value, destination) || holds(value, source))
        note_arithmetic(value, instruction);

    if (!is_kept)
        value->holders &= ~instruction->writes;
    if (may_change_stack_word(value, instruction))
        value->stack_word.kind = X86_OPERAND_OTHER;
    if (is_moved)
        note_move(value, destination);
    return value->holders || value->was_just_compared || is_stack_word(&value->stack_word);
}
