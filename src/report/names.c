/* Demangles names, and escapes text. Jansson decides what is valid UTF-8, so escaped text is valid in JSON too. */
#include "report/names.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "rewrite/program/program.h"
#include "symbolize/source.h"

#include <ctype.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

/* The name of a Fortran module procedure, as `module::procedure`; NULL if the symbol is none. */
static char *fortran_name(const char *symbol)
{
    static const struct {
        const char *prefix;
        const char *separator;
        const char *suffix;
    } forms[] = {{"__", "_MOD_", ""} /* gfortran */, {"_QM", "P", ""} /* flang */, {"", "_mp_", "_"} /* Intel */};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (strncmp(symbol, forms[i].prefix, strlen(forms[i].prefix)) != 0)
            continue;
        const char *module = symbol + strlen(forms[i].prefix);
        const char *separator = strstr(module, forms[i].separator);
        if (!separator || !islower((unsigned char)*module))
            continue;
        const char *procedure = separator + strlen(forms[i].separator);
        size_t length = strlen(procedure) - strlen(forms[i].suffix);
        if (strlen(procedure) > strlen(forms[i].suffix) && strcmp(procedure + length, forms[i].suffix) == 0)
            return text_format("%.*s::%.*s", (int)(separator - module), module, (int)length, procedure);
    }
    return NULL;
}

char *readable_name(const char *symbol, uint64_t address)
{
    char *raw = function_display_name(symbol, address);
    char *default_version = strstr(raw, "@@");
    if (default_version && default_version != raw)
        *default_version = 0;
    char *name = fortran_name(raw);
    name = name ? name : demangled(raw);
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
