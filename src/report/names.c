#include "report/names.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "program/program.h"
#include "symbolize/source.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

char *readable_name(const char *symbol, uint64_t address)
{
    char *raw = function_display_name(symbol, address);
    char *name = demangled(raw);
    free(raw);
    return name;
}

/* The length of the UTF-8 character at `text`; zero if there is none, or it is a control character. */
static size_t printable_length(const char *text)
{
    uint8_t first = (uint8_t)text[0];
    if (first < 0x80)
        return first >= ' ' && first != 0x7f;
    size_t length = 2U + (first >= 0xe0) + (first >= 0xf0);
    bool is_control = first == 0xc2 && (uint8_t)text[1] < 0xa0;
    json_t *valid = strnlen(text, length) == length && !is_control ? json_stringn(text, length) : NULL;
    length = valid ? length : 0;
    json_decref(valid);
    return length;
}

char *printable(const char *text)
{
    byte_buffer result = {0};
    while (*text) {
        size_t length = printable_length(text);
        char escape[sizeof "\\xff"];
        if (length)
            buffer_append(&result, text, length);
        else
            buffer_append(&result, escape, (size_t)snprintf(escape, sizeof escape, "\\x%02x", (uint8_t)*text));
        text += length ? length : 1;
    }
    buffer_u8(&result, 0);
    return (char *)result.items;
}

struct short_text duration_text(uint64_t nanoseconds)
{
    static const char *const units[] = {"us", "ms", "s "};
    size_t unit = (size_t)(nanoseconds >= 1000000) + (nanoseconds >= 1000000000);
    uint64_t thousandths = nanoseconds / (unit == 0 ? 1 : (unit == 1 ? 1000 : 1000000));
    struct short_text text;
    snprintf(text.letters, sizeof text.letters, "%" PRIu64 ".%03" PRIu64 " %s", thousandths / 1000, thousandths % 1000,
             units[unit]);
    return text;
}

double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

json_t *json_text(const char *text)
{
    json_t *value = json_string(text);
    if (value)
        return value;
    char *escaped = printable(text);
    value = json_string(escaped);
    free(escaped);
    return value;
}

json_t *json_address(uint64_t address)
{
    return json_sprintf("0x%" PRIx64, address);
}

json_t *json_count(uint64_t count)
{
    return json_integer((json_int_t)min_u64(count, INT64_MAX));
}

void json_print(json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(8));
    putchar('\n');
    json_decref(value);
}
