/* Assembles the HTML report: one file that holds its data, its style and its scripts, and so needs no server and no
 * network. The scripts in assets/ build all that is shown from the data. They draw with canvas and SVG, and use no
 * library. */
#pragma once

#include "base/buffer.h"
#include "recording/format.h"

#include <jansson.h>

/* Appends the report to `html`. The kind of recording chooses the script, and `data` is the object that the script
 * reads. */
void format_html_report(enum recording_kind kind, const json_t *data, byte_buffer *html);
