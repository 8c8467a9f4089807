/* Derives an instruction's effects from Zydis's list of its operands, which includes the implicit ones. */
#include "binary/x86/accesses.h"

#include "base/numbers.h"
#include "binary/x86/zydis.h"

/* Whether the bytes that this memory operand touches depend on more than base, index and displacement. */
static bool has_inexpressible_address(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_BT:
    case ZYDIS_MNEMONIC_BTC:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTS:
        return decoded->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER; /* the bit may lie in any other word */
    case ZYDIS_MNEMONIC_ENTER:
    case ZYDIS_MNEMONIC_XLAT:
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ:
        return true;
    default:
        return operand->mem.type != ZYDIS_MEMOP_TYPE_MEM || !operand->size ||
               (instruction->address_width != 64 && operand->mem.base != ZYDIS_REGISTER_RSP) ||
               (instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && instruction->raw.evex.aaa);
    }
}

/* These instructions may have a memory operand, but they neither load nor store through it. */
static bool touches_nothing(const ZydisDecodedInstruction *instruction)
{
    ZydisInstructionCategory category = instruction->meta.category;
    return category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP || category == ZYDIS_CATEGORY_MPX ||
           category == ZYDIS_CATEGORY_CLFLUSHOPT || category == ZYDIS_CATEGORY_CLWB ||
           instruction->mnemonic == ZYDIS_MNEMONIC_CLFLUSH;
}

static void add_access(const struct decoded *decoded, const ZydisDecodedOperand *operand, uint64_t end,
                       struct x86_effects *effects)
{
    ZydisInstructionCategory category = decoded->instruction.meta.category;
    bool is_prefetch = category == ZYDIS_CATEGORY_PREFETCH || category == ZYDIS_CATEGORY_PREFETCHWT1;
    struct x86_access access = {
        .displacement = operand->mem.disp.value,
        .size = is_prefetch ? 1 : operand->size / 8,
        .base = general_register(operand->mem.base),
        .index = general_register(operand->mem.index),
        .shift = operand->mem.scale ? (uint8_t)__builtin_ctz(operand->mem.scale) : 0,
        .reads = !is_prefetch && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ),
        .writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
        .is_rip_relative = operand->mem.base == ZYDIS_REGISTER_RIP,
        .uses_fs = operand->mem.segment == ZYDIS_REGISTER_FS,
    };
    bool is_implicit = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    if (access.is_rip_relative)
        access.displacement += (int64_t)end;
    if (is_implicit && access.base == X86_RSP) {
        effects->stack_change = (int8_t)(access.writes ? -access.size : access.size);
        access.displacement = access.writes ? -access.size : 0;
    } else if (decoded->instruction.mnemonic == ZYDIS_MNEMONIC_POP && access.base == X86_RSP) {
        access.displacement += access.size; /* `pop` computes its operand's address after raising rsp */
    }
    effects->accesses[effects->access_count++] = access;
}

/* Recognizes an instruction that sets a 64-bit register to a register plus a constant. */
static void note_sum(const struct decoded *decoded, struct x86_effects *effects)
{
    const ZydisDecodedOperand *destination = &decoded->operands[0];
    const ZydisDecodedOperand *source = &decoded->operands[1];
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    if (!decoded->instruction.operand_count || destination->type != ZYDIS_OPERAND_TYPE_REGISTER ||
        destination->size != 64)
        return;
    uint8_t reg = general_register(destination->reg.value);
    int64_t constant = mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1;
    effects->sum_source = reg;
    if ((mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) &&
        source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        constant = mnemonic == ZYDIS_MNEMONIC_ADD ? source->imm.value.s : -source->imm.value.s;
    } else if (mnemonic == ZYDIS_MNEMONIC_MOV && source->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        effects->sum_source = general_register(source->reg.value);
        constant = 0;
    } else if (mnemonic == ZYDIS_MNEMONIC_LEA && !source->mem.index && decoded->instruction.address_width == 64) {
        effects->sum_source = general_register(source->mem.base);
        constant = source->mem.disp.value;
    } else if (mnemonic != ZYDIS_MNEMONIC_INC && mnemonic != ZYDIS_MNEMONIC_DEC) {
        return;
    }
    if (effects->sum_source != X86_NO_REGISTER && fits_i32(constant)) {
        effects->sum_register = reg;
        effects->sum_constant = (int32_t)constant;
        effects->changes &= ~x86_state_of(reg);
    }
}

/* Adds the operands that are only written if `takes_stores` is set, and otherwise those that are read. `end` is the
 * address of the next instruction. */
static void add_accesses(const struct decoded *decoded, uint64_t end, bool takes_stores, struct x86_effects *effects)
{
    for (const ZydisDecodedOperand *operand = decoded->operands;
         operand < decoded->operands + decoded->instruction.operand_count; operand++) {
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ||
            takes_stores != !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ))
            continue;
        effects->uses_gs |= operand->mem.segment == ZYDIS_REGISTER_GS;
        if (has_inexpressible_address(decoded, operand) || effects->access_count == COUNT_OF(effects->accesses))
            effects->has_other_accesses = true;
        else
            add_access(decoded, operand, end, effects);
    }
}

/* Whether every x86-64 processor executes the instruction without a fault, if it accesses no memory. */
static bool is_harmless(const struct decoded *decoded)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    if (instruction->meta.isa_ext != ZYDIS_ISA_EXT_BASE && instruction->meta.isa_ext != ZYDIS_ISA_EXT_LONGMODE)
        return false;
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_BINARY:
        return instruction->mnemonic != ZYDIS_MNEMONIC_DIV && instruction->mnemonic != ZYDIS_MNEMONIC_IDIV;
    case ZYDIS_CATEGORY_DATAXFER:
        return !(instruction->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) &&
               decoded->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
               general_register(decoded->operands[0].reg.value) != X86_NO_REGISTER;
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_CONVERT:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_SETCC:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_UNCOND_BR:
    case ZYDIS_CATEGORY_WIDENOP:
        return true;
    default:
        return instruction->mnemonic == ZYDIS_MNEMONIC_LEA;
    }
}

bool x86_decode_effects(struct span code, uint64_t address, struct x86_effects *effects)
{
    struct decoded decoded;
    const ZydisDecodedInstruction *instruction = &decoded.instruction;
    *effects = (struct x86_effects){.sum_register = X86_NO_REGISTER};
    if (!decode_operands(code, address, &decoded))
        return false;
    effects->may_fault = !is_harmless(&decoded);
    if (touches_nothing(instruction))
        return true;
    add_accesses(&decoded, address + instruction->length, false, effects);
    add_accesses(&decoded, address + instruction->length, true, effects);
    for (const ZydisDecodedOperand *operand = decoded.operands; operand < decoded.operands + instruction->operand_count;
         operand++) {
        bool is_stack_step = effects->stack_change && operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
                             operand->reg.value == ZYDIS_REGISTER_RSP;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
            !is_stack_step)
            effects->changes |= x86_state_of(general_register(operand->reg.value));
        effects->uses_gs |= operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == ZYDIS_REGISTER_GS &&
                            (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
    }
    if (instruction->meta.category == ZYDIS_CATEGORY_STRINGOP)
        for (size_t i = 0; i < effects->access_count; i++)
            effects->changes |= x86_state_of(effects->accesses[i].base);
    effects->repeats =
        effects->access_count && instruction->meta.category == ZYDIS_CATEGORY_STRINGOP &&
        (instruction->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE));
    effects->uses_gs |=
        instruction->mnemonic == ZYDIS_MNEMONIC_WRGSBASE || instruction->mnemonic == ZYDIS_MNEMONIC_RDGSBASE;
    effects->may_fault |= effects->access_count || effects->has_other_accesses;
    note_sum(&decoded, effects);
    return true;
}

const char *x86_mnemonic(struct span code, uint64_t address)
{
    struct decoded decoded;
    return decode_operands(code, address, &decoded) ? ZydisMnemonicGetString(decoded.instruction.mnemonic) : "(bad)";
}
