/* Reads /proc/self/maps a line at a time. With no loader to ask, this is how the runtime finds what is mapped. */
#include "runtime.h"

static uint64_t parse_hex(const char **text)
{
    uint64_t number = 0;
    for (; (**text >= '0' && **text <= '9') || (**text >= 'a' && **text <= 'f'); ++*text)
        number = number << 4 | (uint64_t)(**text <= '9' ? **text - '0' : **text - 'a' + 10);
    return number;
}

static const char *skip_field(const char *text)
{
    while (*text && *text != ' ')
        text++;
    while (*text == ' ')
        text++;
    return text;
}

static struct mapping parse_mapping(const char *text)
{
    struct mapping mapping = {.start = parse_hex(&text)};
    text += *text == '-';
    mapping.end = parse_hex(&text);
    mapping.permissions = skip_field(text);
    text = skip_field(mapping.permissions);
    mapping.offset = parse_hex(&text);
    mapping.path = skip_field(skip_field(skip_field(text)));
    return mapping;
}

int64_t visit_mappings(struct runtime_state *state, mapping_visitor *visit, void *context)
{
    struct text *line = &state->other_path;
    int64_t descriptor = system_open("/proc/thread-self/maps", O_RDONLY); /* the first thread may have ended */
    if (descriptor < 0)
        return descriptor;
    bool goes_on = true;
    text_set(line, "");
    for (int64_t size;
         goes_on && (size = SYSTEM_CALL(__NR_read, descriptor, state->buffer, sizeof state->buffer)) > 0;) {
        for (const char *letter = state->buffer; goes_on && letter < state->buffer + size; letter++) {
            if (*letter != '\n') {
                text_add_char(line, *letter);
                continue;
            }
            const struct mapping mapping = parse_mapping(line->bytes);
            goes_on = visit(context, &mapping);
            text_set(line, "");
        }
    }
    system_close(descriptor);
    return 0;
}
