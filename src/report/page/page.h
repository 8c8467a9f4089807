/* One HTML file that holds its data, its style and its scripts, which are in page/. */
#pragma once

#include "base/buffer.h"
#include "recording/format.h"

#include <jansson.h>

void format_page(enum recording_kind kind, const json_t *data, byte_buffer *page);
