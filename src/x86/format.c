#include "x86/format.h"

#include <Zydis/Zydis.h>

static ZydisDecoder decoder;
static ZydisFormatter formatter;

__attribute__((constructor)) static void init_formatter(void)
{
    static const ZydisFormatterProperty paddings[] = {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                                                      ZYDIS_FORMATTER_PROP_DISP_PADDING,
                                                      ZYDIS_FORMATTER_PROP_IMM_PADDING};
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
    for (size_t i = 0; i < sizeof paddings / sizeof *paddings; i++)
        ZydisFormatterSetProperty(&formatter, paddings[i], ZYDIS_PADDING_DISABLED);
}

struct x86_text x86_format(struct span code, uint64_t address, uint64_t shown_address)
{
    struct x86_text text;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    uint64_t offset = address - code.address;
    bool is_formatted =
        offset < code.size &&
        ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.bytes + offset, code.size - offset, &decoded, operands)) &&
        ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &decoded, operands, decoded.operand_count_visible,
                                                     text.letters, sizeof text.letters, shown_address, NULL));
    return is_formatted ? text : (struct x86_text){"(bad)"};
}
