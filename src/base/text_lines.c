/* Copies a text into a buffer as UTF-8, and splits it there into lines. */
#include "base/text_lines.h"

#include "base/buffer.h"

#include <iconv.h>
#include <inttypes.h>
#include <string.h>

#define UTF8_MARK "\xef\xbb\xbf"

static bool is_utf16(struct span bytes)
{
    uint16_t mark = cursor_u16(&(struct cursor){bytes});
    return mark == 0xfeff || mark == 0xfffe;
}

bool looks_like_text(struct span bytes)
{
    size_t size = 0;
    while (size < bytes.size && bytes.bytes[size] && bytes.bytes[size] != '\n')
        size++;
    return size == bytes.size || bytes.bytes[size] || is_utf16(bytes);
}

static struct error *convert_utf16(struct span bytes, byte_buffer *text)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return error_from_errno("cannot convert it from UTF-16; save it as UTF-8");
    size_t room = 2 * bytes.size;
    char *output = (char *)buffer_extend(text, room);
    size_t result = iconv(converter, &(char *){(char *)bytes.bytes}, &bytes.size, &output, &room);
    text->count -= room;
    iconv_close(converter);
    return result == SIZE_MAX ? error_create("starts as UTF-16 does, but is none; save it as UTF-8") : NULL;
}

static struct error *read_lines(char *text, const char *end, line_reader *reader, void *context)
{
    for (uint64_t number = 1; text < end; number++) {
        char *line = text + (strncmp(text, UTF8_MARK, strlen(UTF8_MARK)) == 0 ? strlen(UTF8_MARK) : 0);
        char *line_end = line + strcspn(line, "\r\n");
        if (!*line_end && line_end < end)
            return error_create("line %" PRIu64 ": holds a zero byte; get a sound copy of the file", number);
        text = line_end + (line_end[0] == '\r' && line_end[1] == '\n' ? 2 : 1);
        *line_end = '\0';
        TRY(reader(context, line, number));
    }
    return NULL;
}

struct error *read_text_lines(struct span bytes, line_reader *reader, void *context)
{
    byte_buffer text = {0};
    struct error *error = is_utf16(bytes) ? convert_utf16(bytes, &text) : NULL;
    if (!is_utf16(bytes))
        buffer_append(&text, bytes.bytes, bytes.size);
    buffer_u8(&text, 0);
    if (!error)
        error = read_lines((char *)text.items, (const char *)vector_last(&text), reader, context);
    vector_deinit(&text);
    return error;
}
