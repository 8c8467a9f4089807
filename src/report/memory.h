/* What is shown and exported of a `memory` recording. */
#pragma once

#include "base/files/file.h"
#include "report/simulate/machine.h"

#include <jansson.h>

struct error *print_memory_records(struct memory_recording *recording, uint64_t skip, uint64_t limit);

/* Totals, footprint, reuse distances, opcodes and functions. */
struct error *print_memory_report(struct memory_recording *recording, size_t limit, bool as_json);
struct error *memory_report_json(struct memory_recording *recording, size_t limit, json_t **json);

void print_simulation(const struct machine *machine, const struct memory_recording *recording, size_t limit,
                      bool as_json);
json_t *simulation_json(const struct machine *machine, const struct memory_recording *recording, size_t limit);

/* The machine's levels, in the order of the report. */
json_t *machine_levels_json(const struct machine_options *options);

/* `id` is what the file calls the thread. */
struct error *export_drmemtrace(struct memory_recording *recording, const struct memory_thread *thread, uint32_t id,
                                FILE *stream);
struct error *export_champsim(struct memory_recording *recording, const struct memory_thread *thread, bool compresses,
                              FILE *stream);
