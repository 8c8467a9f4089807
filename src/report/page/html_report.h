/* Assembles the HTML report: one file that holds its data, its style and its scripts, and so needs no server and no
 * network. The scripts in assets/ build all that is shown from the data. They draw with canvas and SVG, and use no
 * library. */
#pragma once

#include "base/buffer.h"
#include "recording/format.h"

#include <jansson.h>

/* The sorts of report, each of which has its own scripts. */
enum page {
    PAGE_HEAT_MAP,
    PAGE_STACKS,
    PAGE_MEMORY,
    PAGE_DIFF,
    PAGES,
};

enum page page_of_kind(enum recording_kind kind);

/* Appends the report to `html`. `data` is the object that its scripts read. */
void format_html_report(enum page page, const json_t *data, byte_buffer *html);
