/* One run of the simulator, and what `graft simulate` reports of it: the accesses and misses of each cache and TLB, and
 * the tables that say where the misses come from. */
#pragma once

#include "report/simulate/machine.h"

#include <jansson.h>

/* What misses may be added up by, besides functions and lines. The order is that of the choices of --by. */
enum miss_group {
    GROUP_DATA,
    GROUP_CALLER,
    GROUP_INSTRUCTION,
    MISS_GROUPS,
};

enum {
    SHOWN_CHAIN_DEPTH = 5 /* how many functions of a chain of callers a table shows, unless told otherwise */
};

struct simulation_options {
    struct machine_options machine;
    bool groups[MISS_GROUPS];
    bool lists_sharing;
    bool notes_false_sharing; /* in the text, if there is much; it has no effect with `lists_sharing` */
    uint64_t depth;           /* the most functions that a chain of callers shows */
    size_t limit;             /* the most rows that a table may have */
};

struct simulation {
    struct simulation_options options;
    struct memory_recording *recording; /* borrowed */
    struct machine *machine;
    struct data_tracker *data;             /* NULL unless a table needs it */
    struct caller_tracker *callers;        /* NULL unless asked for */
    struct sharing_tracker *sharing;       /* likewise */
    struct sharing_tracker *rough_sharing; /* for the note on false sharing, or NULL */
    struct trace_sink next;                /* leads to the machine */
};

struct simulation *simulation_create(const struct simulation_options *options, struct memory_recording *recording);
void simulation_destroy(struct simulation *simulation);

/* The trace goes in either from the stored recording, or through the sink. */
struct error *simulation_replay(struct simulation *simulation);
struct trace_sink simulation_sink(struct simulation *simulation);

/* These give the results once the trace has ended. The caller releases the JSON. */
void simulation_print(struct simulation *simulation);
json_t *simulation_json(struct simulation *simulation);

/* The data of an HTML report: the machine, and the results. The tables of causes, which are all but those of functions
 * and source lines, are cut to `max_causes` rows. */
json_t *simulation_page_json(struct simulation *simulation, size_t max_causes);
