#include "report/page/page.h"

#include "base/embed.h"

/* The assembler finds these on the include path. */
EMBED_FILE(page_head, "report/page/assets/head.html")
EMBED_FILE(page_style, "report/page/assets/style.css")
EMBED_FILE(common_script, "report/page/assets/common.js")
EMBED_FILE(table_script, "report/page/assets/table.js")
EMBED_FILE(flame_script, "report/page/assets/flame.js")
EMBED_FILE(heat_script, "report/page/assets/heat.js")
EMBED_FILE(memory_script, "report/page/assets/memory.js")

static struct span script_of(enum recording_kind kind)
{
    if (kind == RECORDING_COUNTS)
        return heat_script();
    return kind == RECORDING_MEMORY ? memory_script() : flame_script();
}

static void append_element(byte_buffer *page, const char *tag, struct span contents)
{
    buffer_print(page, "<%s>\n", tag);
    buffer_append(page, contents.bytes, contents.size);
    buffer_print(page, "</%s>\n", tag);
}

/* Only a `<` can end a script element or change how it is read. JSON has one only in strings, where an escape does. */
static int append_escaped(const char *text, size_t size, void *page)
{
    static const char escape[] = "\\u003c";
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            buffer_append(page, escape, sizeof escape - 1);
        else
            buffer_u8(page, (uint8_t)text[i]);
    }
    return 0;
}

void format_page(enum recording_kind kind, const json_t *data, byte_buffer *page)
{
    buffer_append(page, page_head().bytes, page_head().size);
    append_element(page, "style", page_style());
    buffer_print(page, "<body>\n<noscript>This page needs JavaScript.</noscript>\n");
    buffer_print(page, "<script id=\"data\" type=\"application/json\">");
    json_dump_callback(data, append_escaped, page, JSON_COMPACT);
    buffer_print(page, "</script>\n");
    append_element(page, "script", common_script());
    append_element(page, "script", table_script());
    append_element(page, "script", script_of(kind));
}
