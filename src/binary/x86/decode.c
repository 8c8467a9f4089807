/* Reduces what Zydis decodes to outlines and instructions. The memo (binary/x86/memo.h) is asked first, and answers
 * for nearly all code. */
#include "binary/x86/memo.h"

enum {
    MODRM_NO_BASE = 5,
    MODRM_HAS_SIB = 4,
    SIB_NO_INDEX = 4,
    SPLIT_STACK_LIMIT_OFFSET = 0x70, /* in the thread control block */
};

static ZydisDecoder quick_decoder; /* in Zydis's minimal mode, which is enough for an outline */
static ZydisDecoder full_decoder;

__attribute__((constructor)) static void init_decoders(void)
{
    ZydisDecoderInit(&full_decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    quick_decoder = full_decoder;
    ZydisDecoderEnableMode(&quick_decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
}

static bool has_prefix(const ZydisDecodedInstruction *decoded, uint8_t prefix)
{
    for (uint8_t i = 0; i < decoded->raw.prefix_count; i++)
        if (decoded->raw.prefixes[i].value == prefix)
            return true;
    return false;
}

/* The flow of a jump or a call: `direct`, `indirect`, or X86_UNMOVABLE for a form that a copy could not reproduce. */
static uint8_t flow_of_transfer(const ZydisDecodedInstruction *decoded, uint8_t direct, uint8_t indirect)
{
    /* Processors disagree on what an operand-size prefix does to a branch, unless REX.W overrides it. */
    if (has_prefix(decoded, 0x66) && !decoded->raw.rex.W)
        return X86_UNMOVABLE;
    if (decoded->raw.imm[0].is_relative)
        return direct;
    bool is_far = decoded->raw.modrm.reg & 1;
    bool is_through_stack_pointer =
        decoded->raw.modrm.mod == 3 && decoded->raw.modrm.rm == X86_RSP && !decoded->raw.rex.B;
    return is_far || is_through_stack_pointer || decoded->address_width != 64 ? X86_UNMOVABLE : indirect;
}

static uint8_t flow_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return flow_of_transfer(decoded, X86_JUMP, X86_INDIRECT_JUMP);
    case ZYDIS_MNEMONIC_CALL:
        return flow_of_transfer(decoded, X86_CALL, X86_INDIRECT_CALL);
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
        return X86_RETURN;
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_INT:
        return X86_SYSTEM_CALL;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return X86_TRAP;
    case ZYDIS_MNEMONIC_XBEGIN:
    case ZYDIS_MNEMONIC_SYSENTER:
        return X86_UNMOVABLE;
    default:
        return decoded->raw.imm[0].is_relative ? flow_of_transfer(decoded, X86_BRANCH, X86_BRANCH) : X86_NEXT;
    }
}

static uint8_t condition_of(const ZydisDecodedInstruction *decoded)
{
    if (decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && decoded->opcode >= 0xe0)
        return (uint8_t)(X86_COUNTING + (decoded->opcode & 3) + (decoded->address_width == 32 ? 4 : 0));
    return decoded->opcode & 0x0f;
}

static uint16_t traits_of_mnemonic(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        /* Other encodings that decode as `nop` are reserved for hints. */
        return decoded->opcode == 0x90 || decoded->opcode == 0x1f ? X86_IS_NOP : 0;
    case ZYDIS_MNEMONIC_INT3:
        return X86_IS_BREAKPOINT;
    case ZYDIS_MNEMONIC_ENDBR64:
        return X86_IS_ENDBRANCH;
    case ZYDIS_MNEMONIC_POP:
        return X86_READS_TOP_OF_STACK;
    default:
        return 0;
    }
}

/* Notes a displacement that may be an address. `is_alone` says that no register is added to it. */
static void outline_displacement(const ZydisDecodedInstruction *decoded, bool is_alone, struct x86_outline *outline)
{
    outline->displacement = (uint64_t)decoded->raw.disp.value;
    outline->constant = outline->constant ? outline->constant : outline->displacement;
    if (is_alone && decoded->mnemonic != ZYDIS_MNEMONIC_LEA)
        outline->traits |= X86_READS_CONSTANT;
}

/* Whether the memory operand is rsp or rbp plus a constant. */
static bool is_based_on_stack(const ZydisDecodedInstructionRaw *raw)
{
    bool has_sib = raw->modrm.rm == MODRM_HAS_SIB;
    uint8_t base = has_sib ? raw->sib.base : raw->modrm.rm;
    bool has_index = has_sib && (raw->sib.index != SIB_NO_INDEX || raw->rex.X);
    return !raw->rex.B && !has_index && (base == X86_RSP || (base == X86_RBP && raw->modrm.mod));
}

static void outline_memory_operand(const ZydisDecodedInstruction *decoded, struct x86_outline *outline)
{
    const ZydisDecodedInstructionRaw *raw = &decoded->raw;
    bool is_lea = decoded->mnemonic == ZYDIS_MNEMONIC_LEA;
    bool has_sib = raw->modrm.rm == MODRM_HAS_SIB;
    if (!is_lea && decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY && is_based_on_stack(raw)) {
        outline->traits |= X86_IS_ON_STACK;
        outline->stack_offset = (int16_t)raw->disp.value;
    }
    if (raw->modrm.mod == 0 && raw->modrm.rm == MODRM_NO_BASE && raw->disp.size) {
        outline->target = x86_end(outline) + (uint64_t)raw->disp.value;
        outline->field_offset = raw->disp.offset;
        outline->traits |= is_lea ? X86_TAKES_ADDRESS : 0;
        outline->flow = decoded->address_width == 64 ? outline->flow : X86_UNMOVABLE;
    } else if (raw->disp.size == 32) {
        bool has_no_base = has_sib && raw->modrm.mod == 0;
        outline_displacement(decoded, has_no_base && raw->sib.index == SIB_NO_INDEX && !raw->rex.X, outline);
        if (has_no_base && raw->sib.scale == 3)
            outline->traits |= X86_INDEXES_POINTERS;
        if (raw->disp.value == SPLIT_STACK_LIMIT_OFFSET && has_prefix(decoded, X86_FS_PREFIX))
            outline->traits |= X86_CHECKS_SPLIT_STACK;
    } else if (has_sib && raw->modrm.mod == 0 && raw->sib.base == X86_RSP && !raw->rex.B && !is_lea) {
        outline->traits |= X86_READS_TOP_OF_STACK;
    }
}

static void make_outline(const ZydisDecodedInstruction *decoded, uint64_t address, struct x86_outline *outline)
{
    const ZydisDecodedInstructionRaw *raw = &decoded->raw;
    *outline = (struct x86_outline){
        .address = address, .size = decoded->length, .flow = flow_of(decoded), .traits = traits_of_mnemonic(decoded)};
    if (raw->imm[0].is_relative) {
        outline->target = x86_end(outline) + raw->imm[0].value.u;
        outline->field_offset = raw->imm[0].offset;
        outline->condition = condition_of(decoded);
        return;
    }
    if ((outline->traits & X86_IS_NOP) && raw->modrm.mod == 2 && raw->modrm.rm == MODRM_HAS_SIB && !raw->disp.value)
        outline->traits |= X86_HAS_ROOM_FOR_JUMP; /* in its SIB byte and its displacement */
    if (raw->imm[0].size >= 32)
        outline->constant = raw->imm[0].value.u;
    if ((decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM) && raw->modrm.mod != 3 && !(outline->traits & X86_IS_NOP))
        outline_memory_operand(decoded, outline);
    else if (!(decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM) && raw->disp.size) /* movabs */
        outline_displacement(decoded, true, outline);
}

static bool decode_with(const ZydisDecoder *decoder, struct span code, uint64_t address, ZydisDecoderContext *context,
                        ZydisDecodedInstruction *decoded)
{
    uint64_t offset = address - code.address;
    return offset < code.size &&
           ZYAN_SUCCESS(
               ZydisDecoderDecodeInstruction(decoder, context, code.bytes + offset, code.size - offset, decoded)) &&
           decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_MVEX;
}

bool x86_decode_outline(struct span code, uint64_t address, struct x86_outline *outline)
{
    if (memo_recall_outline(code, address, outline))
        return true;
    ZydisDecoderContext context;
    ZydisDecodedInstruction decoded;
    if (!decode_with(&quick_decoder, code, address, &context, &decoded))
        return false;
    make_outline(&decoded, address, outline);
    if (memo_takes(code.bytes + (address - code.address), &decoded))
        x86_decode(code, address, &(struct x86_instruction){0}); /* fills the memo for the next time */
    return true;
}

/* Zydis numbers the registers of each width in encoding order, except that ah to bh come after bl. */
uint8_t general_register(ZydisRegister reg)
{
    if (reg >= ZYDIS_REGISTER_AX && reg <= ZYDIS_REGISTER_R15)
        return (uint8_t)((reg - ZYDIS_REGISTER_AX) % X86_REGISTERS);
    if (reg >= ZYDIS_REGISTER_AL && reg <= ZYDIS_REGISTER_R15B)
        return (uint8_t)(reg < ZYDIS_REGISTER_AH ? reg - ZYDIS_REGISTER_AL : reg - ZYDIS_REGISTER_AH);
    return X86_NO_REGISTER;
}

static struct x86_operand memory_operand(const ZydisDecodedOperand *operand, const struct x86_outline *outline)
{
    struct x86_operand result = {
        .kind = X86_OPERAND_MEMORY,
        .value = operand->mem.disp.value,
        .base = general_register(operand->mem.base),
        .index = general_register(operand->mem.index),
        .scale = operand->mem.scale,
        .is_rip_relative = operand->mem.base == ZYDIS_REGISTER_RIP,
    };
    if (result.is_rip_relative)
        result.value = (int64_t)outline->target;
    if (operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
        result.segment_prefix = operand->mem.segment == ZYDIS_REGISTER_FS ? X86_FS_PREFIX : X86_GS_PREFIX;
    return result;
}

static struct x86_operand make_operand(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand,
                                       const struct x86_outline *outline)
{
    struct x86_operand result = {.base = X86_NO_REGISTER, .index = X86_NO_REGISTER};
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && decoded->address_width == 64) {
        result = memory_operand(operand, outline);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        result.kind = X86_OPERAND_IMMEDIATE;
        result.value = operand->imm.value.s;
    } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        bool is_high_byte = operand->reg.value >= ZYDIS_REGISTER_AH && operand->reg.value <= ZYDIS_REGISTER_BH;
        result.base = is_high_byte ? X86_NO_REGISTER : general_register(operand->reg.value);
        result.kind = result.base == X86_NO_REGISTER ? X86_OPERAND_OTHER : X86_OPERAND_REGISTER;
    }
    result.size = (uint8_t)(operand->size / 8 > UINT8_MAX ? UINT8_MAX : operand->size / 8);
    return result;
}

static uint8_t operation_of(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
        return X86_MOVE;
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        return X86_MOVE_SIGNED;
    case ZYDIS_MNEMONIC_LEA:
        return X86_LOAD_ADDRESS;
    case ZYDIS_MNEMONIC_ADD:
        return X86_ADD;
    case ZYDIS_MNEMONIC_INC:
        return X86_INCREMENT;
    case ZYDIS_MNEMONIC_SUB:
        return X86_SUBTRACT;
    case ZYDIS_MNEMONIC_CMPSB:
    case ZYDIS_MNEMONIC_SCASB:
        return X86_COMPARE_STRING;
    case ZYDIS_MNEMONIC_TEST:
        return X86_TEST;
    case ZYDIS_MNEMONIC_AND:
        return X86_AND;
    case ZYDIS_MNEMONIC_CMP:
        return X86_COMPARE;
    default:
        return X86_OTHER;
    }
}

/* Only a short list of instructions is trusted to replace a register. Others keep it in some cases: `bsf` on zero,
 * `cmov`, `rdssp` with no shadow stack. */
static bool replaces_destination(const ZydisDecodedInstruction *decoded, const struct x86_instruction *instruction)
{
    uint8_t operation = instruction->operation;
    return instruction->destination.kind == X86_OPERAND_REGISTER && instruction->destination.size >= 4 &&
           (operation == X86_MOVE || operation == X86_MOVE_SIGNED || operation == X86_LOAD_ADDRESS ||
            decoded->mnemonic == ZYDIS_MNEMONIC_POP);
}

/* Recognizes `xor reg, reg`, which does not depend on the register's old value. */
static bool zeroes_destination(const ZydisDecodedInstruction *decoded, const struct x86_instruction *instruction)
{
    const struct x86_operand *destination = &instruction->destination;
    return decoded->mnemonic == ZYDIS_MNEMONIC_XOR && destination->kind == X86_OPERAND_REGISTER &&
           destination->size >= 4 && instruction->source.kind == X86_OPERAND_REGISTER &&
           instruction->source.base == destination->base;
}

static void note_register_use(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                              struct x86_instruction *instruction)
{
    if (zeroes_destination(decoded, instruction)) {
        instruction->overwrites = instruction->writes = x86_state_of(instruction->destination.base);
        return;
    }
    for (uint8_t i = 0; i < decoded->operand_count; i++) {
        const ZydisDecodedOperand *operand = &operands[i];
        bool is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            instruction->reads |=
                x86_state_of(general_register(operand->mem.base)) | x86_state_of(general_register(operand->mem.index));
            instruction->writes_memory |= is_written;
        } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            x86_state reg = x86_state_of(general_register(operand->reg.value));
            instruction->writes |= is_written ? reg : 0;
            if (i == 0 && replaces_destination(decoded, instruction))
                instruction->overwrites |= reg;
            else
                instruction->reads |= reg;
        }
    }
}

static x86_state flags_in(ZydisAccessedFlagsMask mask)
{
    const ZydisAccessedFlagsMask others =
        ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF;
    return (mask & ZYDIS_CPUFLAG_CF ? X86_CARRY_FLAG : 0U) | (mask & others ? X86_OTHER_FLAGS : 0U);
}

static ZydisAccessedFlagsMask written_flags(const ZydisAccessedFlags *flags)
{
    return flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
}

/* A shift, a rotation or a repetition leaves the flags as they were if its count is zero, which a register may hold. */
static x86_state overwritten_flags(const ZydisDecodedInstruction *decoded, const struct x86_instruction *instruction)
{
    ZydisMnemonic mnemonic = decoded->mnemonic;
    int64_t count_mask = decoded->operand_width == 64 ? 63 : 31;
    if (mnemonic == ZYDIS_MNEMONIC_SHL || mnemonic == ZYDIS_MNEMONIC_SHR || mnemonic == ZYDIS_MNEMONIC_SAR)
        return instruction->source.kind == X86_OPERAND_IMMEDIATE && (instruction->source.value & count_mask) ? X86_FLAGS
                                                                                                             : 0;
    if (decoded->meta.category == ZYDIS_CATEGORY_SHIFT || decoded->meta.category == ZYDIS_CATEGORY_ROTATE ||
        (decoded->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) ||
        instruction->outline.flow != X86_NEXT)
        return 0;
    ZydisAccessedFlagsMask written = written_flags(decoded->cpu_flags);
    return flags_in(written) & ~flags_in(~written);
}

static void note_flag_use(const ZydisDecodedInstruction *decoded, struct x86_instruction *instruction)
{
    const ZydisAccessedFlags *flags = decoded->cpu_flags;
    if (flags) {
        instruction->reads |= flags_in(flags->tested);
        instruction->writes |= flags_in(written_flags(flags));
        instruction->overwrites |= overwritten_flags(decoded, instruction);
    }
}

/* A call, a return or a trap hands the registers to other code, which may read any of them. The ABI proves nothing
 * dead: -fipa-ra and assembly keep any register or flag across a call or a return. */
static void note_use_by_other_code(const ZydisDecodedInstruction *decoded, struct x86_instruction *instruction)
{
    uint8_t flow = instruction->outline.flow;
    bool runs_other_code =
        x86_suspends(flow) || (instruction->outline.traits & X86_IS_BREAKPOINT) ||
        decoded->meta.category == ZYDIS_CATEGORY_SGX || decoded->meta.category == ZYDIS_CATEGORY_VTX ||
        decoded->meta.category == ZYDIS_CATEGORY_IO || decoded->meta.category == ZYDIS_CATEGORY_SYSTEM;
    if (runs_other_code || flow == X86_RETURN)
        instruction->reads = X86_EVERYTHING;
    if (runs_other_code) {
        instruction->writes |= X86_CALLER_SAVED | X86_FLAGS;
        instruction->writes_memory = true;
    }
}

bool decode_operands(struct span code, uint64_t address, struct decoded *decoded)
{
    ZydisDecoderContext context;
    return decode_with(&full_decoder, code, address, &context, &decoded->instruction) &&
           (!decoded->instruction.operand_count ||
            ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&full_decoder, &context, &decoded->instruction, decoded->operands,
                                                    decoded->instruction.operand_count)));
}

bool decode_afresh(struct span code, uint64_t address, struct decoded *whole, struct x86_instruction *instruction)
{
    if (!decode_operands(code, address, whole))
        return false;
    const ZydisDecodedInstruction *decoded = &whole->instruction;
    const ZydisDecodedOperand *operands = whole->operands;
    *instruction = (struct x86_instruction){.operation = operation_of(decoded->mnemonic)};
    make_outline(decoded, address, &instruction->outline);
    if (instruction->outline.traits & X86_IS_NOP)
        return true;
    if (decoded->operand_count > 0)
        instruction->destination = make_operand(decoded, &operands[0], &instruction->outline);
    if (decoded->operand_count > 1)
        instruction->source = make_operand(decoded, &operands[1], &instruction->outline);
    note_register_use(decoded, operands, instruction);
    note_flag_use(decoded, instruction);
    note_use_by_other_code(decoded, instruction);
    return true;
}

bool x86_decode(struct span code, uint64_t address, struct x86_instruction *instruction)
{
    struct decoded whole;
    if (memo_recall(code, address, instruction))
        return true;
    if (!decode_afresh(code, address, &whole, instruction))
        return false;
    const uint8_t *bytes = code.bytes + (address - code.address);
    if (memo_takes(bytes, &whole.instruction))
        memo_add(bytes, &whole, instruction);
    return true;
}
