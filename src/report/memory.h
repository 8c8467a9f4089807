/* What is shown and exported of a `memory` recording. */
#pragma once

#include "base/file.h"
#include "simulate/machine.h"

struct error *print_memory_records(struct memory_recording *recording, uint64_t skip, uint64_t limit);

/* Totals, footprint, reuse distances, opcodes and functions. */
struct error *print_memory_report(struct memory_recording *recording, size_t limit, bool as_json);

void print_simulation(const struct machine *machine, const struct memory_recording *recording, size_t limit,
                      bool as_json);

/* `id` is what the file calls the thread. */
struct error *export_drmemtrace(struct memory_recording *recording, const struct memory_thread *thread, uint32_t id,
                                FILE *stream);
struct error *export_champsim(struct memory_recording *recording, const struct memory_thread *thread, bool compresses,
                              FILE *stream);
