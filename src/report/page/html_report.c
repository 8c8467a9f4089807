/* Joins the assets, which are embedded in Graft, with a report's data. */
#include "report/page/html_report.h"

#include "base/embed.h"

/* The assembler finds these on the include path. */
EMBED_FILE(html_head, "report/page/assets/head.html")
EMBED_FILE(html_style, "report/page/assets/style.css")
EMBED_FILE(common_script, "report/page/assets/common.js")
EMBED_FILE(table_script, "report/page/assets/table.js")
EMBED_FILE(flame_script, "report/page/assets/flame.js")
EMBED_FILE(looks_script, "report/page/assets/looks.js")
EMBED_FILE(range_script, "report/page/assets/range.js")
EMBED_FILE(timeline_script, "report/page/assets/timeline.js")
EMBED_FILE(neighbours_script, "report/page/assets/neighbours.js")
EMBED_FILE(stacks_script, "report/page/assets/stacks.js")
EMBED_FILE(diff_script, "report/page/assets/diff.js")
EMBED_FILE(heat_script, "report/page/assets/heat.js")
EMBED_FILE(causes_script, "report/page/assets/causes.js")
EMBED_FILE(memory_script, "report/page/assets/memory.js")

enum {
    MAX_SCRIPTS = 6
};

/* The scripts of each sort of report, in their order. They run after common.js and table.js. */
static struct span (*const page_scripts[PAGES][MAX_SCRIPTS])(void) = {
    [PAGE_HEAT_MAP] = {heat_script},
    [PAGE_STACKS] = {flame_script, looks_script, range_script, timeline_script, neighbours_script, stacks_script},
    [PAGE_MEMORY] = {causes_script, memory_script},
    [PAGE_DIFF] = {flame_script, diff_script},
};

enum page page_of_kind(enum recording_kind kind)
{
    static const enum page pages[RECORDING_KINDS] = {
        [RECORDING_COUNTS] = PAGE_HEAT_MAP,
        [RECORDING_SAMPLES] = PAGE_STACKS,
        [RECORDING_CALLS] = PAGE_STACKS,
        [RECORDING_MEMORY] = PAGE_MEMORY,
    };
    return pages[kind];
}

static void append_element(byte_buffer *html, const char *tag, struct span contents)
{
    buffer_print(html, "<%s>\n", tag);
    buffer_append(html, contents.bytes, contents.size);
    buffer_print(html, "</%s>\n", tag);
}

/* Appends JSON to a script element. Only a `<` can end that element or change how it is parsed. In JSON a `<` occurs
 * only inside strings, where its escape means the same. */
static int append_escaped(const char *text, size_t size, void *html)
{
    static const char escape[] = "\\u003c";
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            buffer_append(html, escape, sizeof escape - 1);
        else
            buffer_u8(html, (uint8_t)text[i]);
    }
    return 0;
}

void format_html_report(enum page page, const json_t *data, byte_buffer *html)
{
    buffer_append(html, html_head().bytes, html_head().size);
    append_element(html, "style", html_style());
    buffer_print(html, "<body>\n<noscript>This report needs JavaScript.</noscript>\n");
    buffer_print(html, "<script id=\"data\" type=\"application/json\">");
    json_dump_callback(data, append_escaped, html, JSON_COMPACT);
    buffer_print(html, "</script>\n");
    append_element(html, "script", common_script());
    append_element(html, "script", table_script());
    for (size_t i = 0; i < MAX_SCRIPTS && page_scripts[page][i]; i++)
        append_element(html, "script", page_scripts[page][i]());
}
