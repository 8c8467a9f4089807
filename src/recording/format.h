/* The files of a recording, as the runtime writes them and Graft reads them. Freestanding.
 * docs/formats.md describes the folder. Released layouts never change: a new one gets a new version. */
#pragma once

#include <stdint.h>

#define RECORDING_VERSION 1
#define RECORDING_DEFAULT_FOLDER "graft.data"
#define RECORDING_MARKER_NAME "recording"
#define RECORDING_LOSS_PREFIX "lost-"
#define MODULE_SUFFIX ".module"
#define COUNTER_FILE_SUFFIX ".slot"
#define SAMPLES_SUFFIX ".samples"
#define PROCESS_SUFFIX ".process"
#define CALLS_SUFFIX ".calls"
#define ORIGINS_SUFFIX ".origins"
#define RING_SUFFIX ".ring"
#define TRACE_SUFFIX ".trace"
#define PAGES_SUFFIX ".pages"
#define TALLY_SUFFIX ".tally"

#define RECORDING_MAGIC "GRAFTREC"
#define MODULE_MAGIC "GRAFTMOD"
#define COUNTER_FILE_MAGIC "GRAFTSLT"
#define SAMPLES_MAGIC "GRAFTSMP"
#define PROCESS_MAGIC "GRAFTPRC"
#define CALLS_MAGIC "GRAFTCAL"
#define CODE_MAGIC "GRAFTCOD"
#define RING_MAGIC "GRAFTRNG"
#define CHUNK_MAGIC "GRAFTFRM"
#define TALLY_MAGIC "GRAFTTLY"

enum recording_kind {
    RECORDING_COUNTS = 1,
    RECORDING_SAMPLES,
    RECORDING_CALLS,
    RECORDING_MEMORY,
    RECORDING_KINDS,
};

struct file_header {
    char magic[8];
    uint32_t version;
    uint32_t header_size;
};

struct recording_marker {
    struct file_header file;
    uint32_t kind;
    uint32_t unused;
};

enum {
    TALLY_MARKS = 2028
};

/* In the place of a refused call: the program turned the time-stamp counter off. */
#define TALLY_COUNTER_IS_OFF UINT64_MAX

/* A page that many processes keep mapped, for what they must be able to tell without a system call. */
struct tally {
    struct file_header file;
    uint64_t lost;
    uint64_t refused_call;       /* the number, plus one, of a call that was left out since seccomp would kill for it */
    uint64_t marks_taken;        /* each module of each process takes the next, round and round */
    uint16_t marks[TALLY_MARKS]; /* the number, plus one, of the runtime's system call that is under way; or zero */
};

_Static_assert(sizeof(struct tally) == 4096, "it is mapped as one page");

/* The start of a slot's first page. The counters follow that page, and the table of targets follows them. */
struct counter_file_header {
    struct file_header file;
    uint64_t key;     /* of the module's description */
    uint64_t size;    /* of the file */
    uint64_t owner;   /* the process that counts here: its ID, and above that its start time */
    uint64_t dropped; /* indirect branches that found no room in the table of targets */
};

enum {
    COUNTER_FILE_HEADER_SIZE = 4096,
    OWNER_PID_BITS = 22,
    TARGET_MAX_PROBES = 64,
};

/* An entry of an open-addressed table. The key is the site's number plus one, times 2^32, plus the target's
 * distance from the module's lowest address, or TARGET_OUTSIDE. */
struct target_entry {
    uint64_t key;
    uint64_t count;
};

/* The table opens with one of these for each site, which the probe itself counts in. A reader need not know: it takes
 * the second half for an unused entry. */
struct usual_target {
    struct target_entry entry; /* the first target that the site had */
    uint64_t distance;         /* of that target from the module's lowest address, also when it lies outside */
    uint64_t zero;
};

#define TARGET_OUTSIDE UINT32_MAX
#define TARGET_HASH_FACTOR 0x9e3779b97f4a7c15

static inline uint64_t target_home(uint64_t key)
{
    return key * TARGET_HASH_FACTOR >> 32;
}

static inline uint64_t counter_file_targets_offset(uint64_t counter_count)
{
    return COUNTER_FILE_HEADER_SIZE + (counter_count + 1) / 2 * sizeof(struct target_entry);
}

static inline uint64_t counter_file_size(uint64_t counter_count, uint64_t target_capacity)
{
    uint64_t size = counter_file_targets_offset(counter_count) + target_capacity * sizeof(struct target_entry);
    return (size + COUNTER_FILE_HEADER_SIZE - 1) / COUNTER_FILE_HEADER_SIZE * COUNTER_FILE_HEADER_SIZE;
}
