/* Demangles names, and escapes text. Jansson decides what is valid UTF-8, so escaped text is valid in JSON too. */
#include "report/names.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "rewrite/program/program.h"
#include "symbolize/source.h"

#include <jansson.h>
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
