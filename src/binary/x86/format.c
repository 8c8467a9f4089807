/* Sets up Zydis's formatter for AT&T syntax with short lower-case numbers, and calls it. */
#include "binary/x86/format.h"

#include "binary/x86/zydis.h"

static ZydisFormatter formatter;

__attribute__((constructor)) static void init_formatter(void)
{
    static const ZydisFormatterProperty paddings[] = {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                                                      ZYDIS_FORMATTER_PROP_DISP_PADDING,
                                                      ZYDIS_FORMATTER_PROP_IMM_PADDING};
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
    for (size_t i = 0; i < sizeof paddings / sizeof *paddings; i++)
        ZydisFormatterSetProperty(&formatter, paddings[i], ZYDIS_PADDING_DISABLED);
}

struct x86_text x86_format(struct span code, uint64_t address, uint64_t shown_address)
{
    struct x86_text text;
    struct decoded decoded;
    bool is_formatted =
        decode_operands(code, address, &decoded) &&
        ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &decoded.instruction, decoded.operands,
                                                     decoded.instruction.operand_count_visible, text.letters,
                                                     sizeof text.letters, shown_address, NULL));
    return is_formatted ? text : (struct x86_text){"(bad)"};
}
