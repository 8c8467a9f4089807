/* Implements the common JSON values on top of Jansson. */
#include "report/json.h"

#include "base/numbers.h"
#include "report/names.h"

#include <inttypes.h>
#include <stdlib.h>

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

void json_begin_list(json_t *object, const char *key)
{
    putchar('{');
    json_dumpf(object, stdout, JSON_EMBED);
    printf(", \"%s\": [", key);
    json_decref(object);
}

void json_print_element(json_t *element, bool is_first)
{
    char *text = json_dumps(element, 0);
    printf("%s\n %s", is_first ? "" : ",", text);
    free(text);
    json_decref(element);
}

void json_end_list(void)
{
    fputs("\n]}\n", stdout);
}
