/* Encodes rows as call frame instructions, by the difference from each row to the next, and writes the records and the
 * index. All pointers are written as 32-bit PC-relative ones. */
#include "binary/cfi/writer.h"

#include "binary/cfi/pointer.h"

#include <string.h>

/* The program of the standard CIE, which gives cfi_entry_row: the CFA is %rsp + 8, and the return address is at CFA -
 * 8. That CIE has a data alignment of -1, so that every offset can be written, aligned or not. */
static const uint8_t standard_instructions[] = {DW_CFA_def_cfa, CFI_STACK_POINTER, 8,
                                                DW_CFA_offset | CFI_RETURN_ADDRESS, 8};

struct cfi_cie cfi_standard_cie(const struct cfi_cie *model)
{
    struct cfi_cie cie = {
        .code_alignment = 1,
        .data_alignment = -1,
        .return_register = CFI_RETURN_ADDRESS,
        .lsda_encoding = DW_EH_PE_omit,
        .instructions = {standard_instructions, sizeof standard_instructions, 0},
    };
    if (model && model->personality) {
        cie.personality = model->personality;
        cie.personality_is_indirect = model->personality_is_indirect;
        cie.lsda_encoding = CFI_RELATIVE_POINTER;
    }
    return cie;
}

void cfi_encoder_init(struct cfi_encoder *encoder, byte_buffer *program)
{
    *encoder = (struct cfi_encoder){.program = program, .row = cfi_entry_row()};
}

static void put_advance(byte_buffer *program, uint64_t distance)
{
    if (distance > UINT16_MAX) {
        buffer_u8(program, DW_CFA_advance_loc4);
        buffer_u32(program, (uint32_t)distance);
    } else if (distance > UINT8_MAX) {
        buffer_u8(program, DW_CFA_advance_loc2);
        buffer_append(program, &(uint16_t){(uint16_t)distance}, sizeof(uint16_t));
    } else if (distance >= 0x40) {
        buffer_u8(program, DW_CFA_advance_loc1);
        buffer_u8(program, (uint8_t)distance);
    } else if (distance) {
        buffer_u8(program, (uint8_t)(DW_CFA_advance_loc | distance));
    }
}

static void put_operation(byte_buffer *program, uint8_t opcode, uint64_t operand)
{
    buffer_u8(program, opcode);
    buffer_uleb(program, operand);
}

static void put_expression(byte_buffer *program, const struct cfi_rule *rule)
{
    buffer_uleb(program, (uint64_t)rule->value);
    buffer_append(program, rule->expression, (size_t)rule->value);
}

static void put_cfa(byte_buffer *program, const struct cfi_row *old, const struct cfi_row *row)
{
    if (row->cfa_expression.kind != CFI_UNSPECIFIED) {
        if (!cfi_rules_equal(&old->cfa_expression, &row->cfa_expression)) {
            buffer_u8(program, DW_CFA_def_cfa_expression);
            put_expression(program, &row->cfa_expression);
        }
        return;
    }
    bool same_base = old->cfa_expression.kind == CFI_UNSPECIFIED && old->cfa_register == row->cfa_register;
    if (same_base && old->cfa_offset == row->cfa_offset)
        return;
    if (row->cfa_offset < 0) {
        put_operation(program, DW_CFA_def_cfa_sf, row->cfa_register);
        buffer_sleb(program, -(int64_t)row->cfa_offset);
    } else if (same_base) {
        put_operation(program, DW_CFA_def_cfa_offset, (uint64_t)row->cfa_offset);
    } else {
        put_operation(program, DW_CFA_def_cfa, row->cfa_register);
        buffer_uleb(program, (uint64_t)row->cfa_offset);
    }
}

static void put_rule(byte_buffer *program, uint32_t number, const struct cfi_rule *rule)
{
    switch (rule->kind) {
    case CFI_UNSPECIFIED:
        buffer_u8(program, (uint8_t)(DW_CFA_restore | number));
        break;
    case CFI_UNDEFINED:
    case CFI_SAME_VALUE:
        put_operation(program, rule->kind == CFI_UNDEFINED ? DW_CFA_undefined : DW_CFA_same_value, number);
        break;
    case CFI_AT_OFFSET:
    case CFI_IS_OFFSET:
        if (rule->kind == CFI_AT_OFFSET && rule->value <= 0) {
            put_operation(program, (uint8_t)(DW_CFA_offset | number), (uint64_t)(-(int64_t)rule->value));
            break;
        }
        put_operation(program, rule->kind == CFI_AT_OFFSET ? DW_CFA_offset_extended_sf : DW_CFA_val_offset_sf, number);
        buffer_sleb(program, -(int64_t)rule->value);
        break;
    case CFI_IN_REGISTER:
        put_operation(program, DW_CFA_register, number);
        buffer_uleb(program, (uint64_t)rule->value);
        break;
    case CFI_AT_EXPRESSION:
    case CFI_IS_EXPRESSION:
        put_operation(program, rule->kind == CFI_AT_EXPRESSION ? DW_CFA_expression : DW_CFA_val_expression, number);
        put_expression(program, rule);
        break;
    }
}

void cfi_encode_row(struct cfi_encoder *encoder, uint64_t offset, const struct cfi_row *row)
{
    if (cfi_rows_equal(&encoder->row, row))
        return;
    put_advance(encoder->program, offset - encoder->offset);
    put_cfa(encoder->program, &encoder->row, row);
    for (uint32_t number = 0; number < CFI_REGISTERS; number++)
        if (!cfi_rules_equal(&encoder->row.registers[number], &row->registers[number]))
            put_rule(encoder->program, number, &row->registers[number]);
    if (encoder->row.arguments_size != row->arguments_size)
        put_operation(encoder->program, DW_CFA_GNU_args_size, row->arguments_size);
    encoder->row = *row;
    encoder->offset = offset;
}

static void put_pointer(struct cfi_writer *writer, uint64_t target)
{
    buffer_u32(&writer->section, target ? (uint32_t)(target - writer->address - writer->section.count) : 0);
}

static void end_record(struct cfi_writer *writer, size_t start, struct span instructions)
{
    buffer_append(&writer->section, instructions.bytes, instructions.size);
    buffer_align(&writer->section, 4);
    buffer_set_u32(&writer->section, start, (uint32_t)(writer->section.count - start - 4));
}

static bool has_lsda_field(const struct cfi_cie *cie)
{
    return cie->lsda_encoding != DW_EH_PE_omit;
}

static void put_augmentation_letters(byte_buffer *section, const struct cfi_cie *cie)
{
    buffer_u8(section, 'z');
    if (cie->personality)
        buffer_u8(section, 'P');
    if (has_lsda_field(cie))
        buffer_u8(section, 'L');
    buffer_text(section, cie->is_signal_frame ? "RS" : "R");
}

static void put_cie(struct cfi_writer *writer, const struct cfi_cie *cie)
{
    byte_buffer *section = &writer->section;
    size_t start = section->count;
    buffer_extend(section, 8); /* the length, and the zero that marks a CIE */
    buffer_u8(section, 1);
    put_augmentation_letters(section, cie);
    buffer_uleb(section, cie->code_alignment);
    buffer_sleb(section, cie->data_alignment);
    buffer_u8(section, (uint8_t)cie->return_register);
    buffer_uleb(section, (cie->personality ? 5U : 0U) + has_lsda_field(cie) + 1);
    if (cie->personality) {
        buffer_u8(section, CFI_RELATIVE_POINTER | (cie->personality_is_indirect ? DW_EH_PE_indirect : 0));
        put_pointer(writer, cie->personality);
    }
    if (has_lsda_field(cie))
        buffer_u8(section, CFI_RELATIVE_POINTER);
    buffer_u8(section, CFI_RELATIVE_POINTER);
    end_record(writer, start, cie->instructions);
}

static bool cies_equal(const struct cfi_cie *a, const struct cfi_cie *b)
{
    return a->personality == b->personality && a->personality_is_indirect == b->personality_is_indirect &&
           a->code_alignment == b->code_alignment && a->data_alignment == b->data_alignment &&
           a->return_register == b->return_register && a->is_signal_frame == b->is_signal_frame &&
           has_lsda_field(a) == has_lsda_field(b) && a->instructions.size == b->instructions.size &&
           (!a->instructions.size || memcmp(a->instructions.bytes, b->instructions.bytes, a->instructions.size) == 0);
}

static size_t offset_of_cie(struct cfi_writer *writer, const struct cfi_cie *cie)
{
    vector_for_each (written, &writer->cies)
        if (cies_equal(&written->cie, cie))
            return written->offset;
    size_t offset = writer->section.count;
    vector_push(&writer->cies, (struct cfi_written_cie){*cie, offset});
    put_cie(writer, cie);
    return offset;
}

void cfi_writer_add(struct cfi_writer *writer, const struct cfi_cie *cie, const struct cfi_fde *fde)
{
    size_t cie_offset = offset_of_cie(writer, cie);
    byte_buffer *section = &writer->section;
    size_t start = section->count;
    vector_push(&writer->fdes, (struct cfi_written_fde){fde->start, writer->address + start});
    buffer_u32(section, 0);
    buffer_u32(section, (uint32_t)(section->count - cie_offset));
    put_pointer(writer, fde->start);
    buffer_u32(section, (uint32_t)fde->size);
    buffer_uleb(section, has_lsda_field(cie) ? 4 : 0);
    if (has_lsda_field(cie))
        put_pointer(writer, fde->lsda);
    end_record(writer, start, fde->instructions);
}

void cfi_writer_add_table(struct cfi_writer *writer, const struct cfi_table *table, uint64_t shift)
{
    vector_for_each (entry, &table->entries) {
        struct cfi_fde fde = entry->fde;
        fde.start += shift;
        cfi_writer_add(writer, cfi_entry_cie(table, entry), &fde);
    }
}

/* Of several FDEs with one start, an unwinder should find the first, as it did in the original. */
static void sort_for_index(struct cfi_writer *writer)
{
    size_t kept = 0;
    vector_sort_by_key(&writer->fdes);
    vector_for_each (fde, &writer->fdes)
        if (!kept || writer->fdes.items[kept - 1].start != fde->start)
            writer->fdes.items[kept++] = *fde;
    writer->fdes.count = kept;
}

void cfi_writer_finish(struct cfi_writer *writer, byte_buffer *header)
{
    static const uint8_t preamble[] = {1, CFI_RELATIVE_POINTER, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4};
    sort_for_index(writer);
    buffer_u32(&writer->section, 0);
    uint64_t header_address = writer->address + writer->section.count;
    buffer_append(header, preamble, sizeof preamble);
    buffer_u32(header, (uint32_t)(writer->address - header_address - sizeof preamble));
    buffer_u32(header, (uint32_t)writer->fdes.count);
    vector_for_each (fde, &writer->fdes) {
        buffer_u32(header, (uint32_t)(fde->start - header_address));
        buffer_u32(header, (uint32_t)(fde->address - header_address));
    }
}

void cfi_writer_deinit(struct cfi_writer *writer)
{
    vector_deinit(&writer->section);
    vector_deinit(&writer->cies);
    vector_deinit(&writer->fdes);
}
