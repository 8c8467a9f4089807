/* Exports a trace for timeline viewers. The output is written while the recording is read, so it may be
 * larger than memory. A failed write ends the export early, and the caller finds it with ferror(). */
#pragma once

#include "report/call_trace.h"

#include <stdio.h>

/* Writes Chrome's trace events, which are JSON. */
struct error *export_chrome(const struct call_trace *trace, FILE *output);

/* Writes Perfetto's own format, which consists of protocol buffers. */
struct error *export_perfetto(const struct call_trace *trace, FILE *output);
