/* Parses numbers and keywords in the values of options. */
#include "base/words.h"

#include "base/numbers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct error *read_whole_number(const char *option, const char *text, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || errno)
        return error_usage("--%s needs a whole number, not '%s'", option, text);
    return NULL;
}

uint32_t find_choice(const char *choices, const char *word, size_t length)
{
    for (uint32_t index = 0; *choices; index++) {
        size_t size = strcspn(choices, ",");
        if (size == length && strncasecmp(choices, word, length) == 0)
            return index;
        choices += size + (choices[size] == ',');
    }
    return NO_INDEX;
}
