/* Formats values. A string gets C's escapes first, and `printable` then deals with all other bytes. */
#include "report/value_text.h"

#include "base/buffer.h"
#include "report/names.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void put_quoted(byte_buffer *text, char quote, const char *bytes, size_t size)
{
    static const char escaped[] = "\n\r\t\\";
    buffer_u8(text, (uint8_t)quote);
    for (size_t i = 0; i < size; i++) {
        const char *escape = bytes[i] ? strchr(escaped, bytes[i]) : NULL;
        if (escape || bytes[i] == quote)
            buffer_print(text, "\\%c", escape ? "nrt\\"[escape - escaped] : quote);
        else if (!bytes[i])
            buffer_print(text, "\\x00");
        else
            buffer_u8(text, (uint8_t)bytes[i]);
    }
    buffer_u8(text, (uint8_t)quote);
}

/* Uses the fewest digits that give the same number again. */
static void put_real(byte_buffer *text, uint64_t bits, bool is_float)
{
    float narrow;
    double number;
    memcpy(&narrow, &bits, sizeof narrow);
    memcpy(&number, &bits, sizeof number);
    number = is_float ? (double)narrow : number;
    char digits[32];
    for (int precision = is_float ? FLT_DIG : DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, number);
        if (is_float ? strtof(digits, NULL) == narrow : strtod(digits, NULL) == number)
            break;
    }
    buffer_print(text, "%s", digits);
}

/* Functions take a character as an int, which may also be EOF. */
static void put_character(byte_buffer *text, int64_t number)
{
    char letter = (char)number;
    if (number >= 0 && number <= UINT8_MAX)
        put_quoted(text, '\'', &letter, 1);
    else
        buffer_print(text, "%" PRId64, number);
}

static void put_errno(byte_buffer *text, int number)
{
    const char *name = strerrorname_np(number);
    if (number && name)
        buffer_print(text, " %s", name);
    else if (number)
        buffer_print(text, " errno %d", number);
}

static void put_value(byte_buffer *text, const struct value *value)
{
    switch (value->type) {
    case VALUE_SIGNED:
        buffer_print(text, "%" PRId64, (int64_t)value->number);
        break;
    case VALUE_UNSIGNED:
        buffer_print(text, "%" PRIu64, value->number);
        break;
    case VALUE_HEX:
        buffer_print(text, "0x%" PRIx64, value->number);
        break;
    case VALUE_REGISTER:
        buffer_print(text, "0x%" PRIx64 "?", value->number);
        break;
    case VALUE_OCTAL:
        buffer_print(text, "%#" PRIo64, value->number);
        break;
    case VALUE_POINTER:
        buffer_print(text, value->number ? "0x%" PRIx64 : "NULL", value->number);
        break;
    case VALUE_CHARACTER:
        put_character(text, (int64_t)value->number);
        break;
    case VALUE_BOOLEAN:
        buffer_print(text, value->number ? "true" : "false");
        break;
    case VALUE_FLOAT:
    case VALUE_DOUBLE:
        put_real(text, value->number, value->type == VALUE_FLOAT);
        break;
    case VALUE_STRING:
    case VALUE_CUT_STRING:
        put_quoted(text, '"', value->bytes, value->number);
        buffer_print(text, "%s", value->type == VALUE_CUT_STRING ? "..." : "");
        break;
    case VALUE_AGGREGATE:
        buffer_print(text, "{...}");
        break;
    case VALUE_MORE:
        buffer_print(text, "...");
        break;
    default:
        buffer_print(text, "?");
    }
}

char *arguments_text(const value_words *words)
{
    byte_buffer text = {0};
    struct value value;
    for (size_t index = 0; next_value(words, &index, &value);) {
        if (value.type == VALUE_ERRNO) {
            put_errno(&text, (int)value.number);
        } else {
            buffer_print(&text, "%s", text.count ? ", " : "");
            put_value(&text, &value);
        }
    }
    buffer_u8(&text, 0);
    char *shown = printable((const char *)text.items);
    vector_deinit(&text);
    return shown;
}

char *result_text(const value_words *words)
{
    return words->count ? arguments_text(words) : NULL;
}
