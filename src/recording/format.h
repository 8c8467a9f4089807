/* The layout of a recording on disk: what all kinds share, and the counter files of `counts`. The runtime writes these
 * structures and Graft reads them, so this header is freestanding.
 *
 * A recording is a folder, since many processes write to it at once, each to files of its own. The file called
 * "recording" is its marker, which gives its kind. A *module* is one instrumented file, and KEY.module describes it
 * well enough to read the recording without it; KEY is a hash of that description. ID stands for one process, and N for
 * one of its threads.
 *
 * Numbers are little-endian. A released layout never changes: a new one gets a new version. docs/formats.md lists every
 * file; calls/calls_format.h and memory/memory_format.h have the layouts of those two kinds. */
#pragma once

#include <stdint.h>

#define RECORDING_DEFAULT_FOLDER "graft.data"
#define RECORDING_MARKER_NAME "recording"
#define RECORDING_LOSS_PREFIX "lost-" /* an empty file of such a name stands for one failure to record */
#define MODULE_SUFFIX ".module"       /* the description of one instrumented file */
#define COUNTER_FILE_SUFFIX ".slot"   /* counts: one module's counters */
#define SAMPLES_SUFFIX ".samples"     /* samples: the stacks that one command's sampling found */
#define PROCESS_SUFFIX ".process"     /* calls, memory: a process, and where its modules lay */
#define CALLS_SUFFIX ".calls"         /* calls: one thread's events */
#define FLIGHT_SUFFIX ".flight"       /* calls: the newest events of all threads, under --max-size */
#define ORIGINS_SUFFIX ".origins"     /* calls: a rewritten file's map from new to original addresses */
#define RING_SUFFIX ".ring"           /* memory: the buffers that one thread logs into */
#define TRACE_SUFFIX ".trace"         /* memory: that thread's full buffers, as chunks */
#define PAGES_SUFFIX ".pages"         /* memory: the physical addresses of that thread's pages */
#define TALLY_SUFFIX ".tally"         /* see struct tally */

#define RECORDING_MAGIC "GRAFTREC"
#define MODULE_MAGIC "GRAFTMOD"
#define COUNTER_FILE_MAGIC "GRAFTSLT"
#define SAMPLES_MAGIC "GRAFTSMP"
#define PROCESS_MAGIC "GRAFTPRC"
#define CALLS_MAGIC "GRAFTCAL"
#define FLIGHT_MAGIC "GRAFTFLT"
#define CODE_MAGIC "GRAFTCOD"
#define RING_MAGIC "GRAFTRNG"
#define CHUNK_MAGIC "GRAFTFRM"
#define TALLY_MAGIC "GRAFTTLY"

/* Each sort of file has a version of its own, so that a change to one leaves the others as they are. */
struct file_format {
    const char *magic;
    uint32_t version; /* the newest, which Graft writes; it reads all up to this one */
};

#define RECORDING_FORMAT ((struct file_format){RECORDING_MAGIC, 1})
#define MODULE_FORMAT ((struct file_format){MODULE_MAGIC, 2})
#define COUNTER_FILE_FORMAT ((struct file_format){COUNTER_FILE_MAGIC, 1})
#define SAMPLES_FORMAT ((struct file_format){SAMPLES_MAGIC, 2})
#define PROCESS_FORMAT ((struct file_format){PROCESS_MAGIC, 1})
#define CALLS_FORMAT ((struct file_format){CALLS_MAGIC, 2})
#define FLIGHT_FORMAT ((struct file_format){FLIGHT_MAGIC, 1})
#define CODE_FORMAT ((struct file_format){CODE_MAGIC, 2})
#define RING_FORMAT ((struct file_format){RING_MAGIC, 2})
#define CHUNK_FORMAT ((struct file_format){CHUNK_MAGIC, 2})
#define TALLY_FORMAT ((struct file_format){TALLY_MAGIC, 1})

/* The marker stores these values. */
enum recording_kind {
    RECORDING_COUNTS = 1,
    RECORDING_SAMPLES,
    RECORDING_CALLS,
    RECORDING_MEMORY,
    RECORDING_KINDS,
};

/* The start of a file in a recording. A header of the file's own type embeds it as its first field. */
struct file_header {
    char magic[8];
    uint32_t version;
    uint32_t header_size; /* of that whole header; a reader skips the bytes of it that it does not know */
};

/* The contents of the marker. */
struct recording_marker {
    struct file_header file;
    uint32_t kind; /* enum recording_kind */
    uint32_t unused;
};

enum {
    TALLY_BREADCRUMBS = 2028
};

/* A value of `refused_call`: recording stopped because the program turned the time-stamp counter off. */
#define TALLY_COUNTER_IS_OFF UINT64_MAX

/* A tally is a file of one page that many processes keep mapped. It takes what the runtime must be able to report
 * without a system call, since a seccomp sandbox may allow none.
 *
 * Around each of its system calls, the runtime sets and clears a *breadcrumb*. If a sandbox kills the process for that
 * call, the breadcrumb stays set, and Graft can tell the user what happened. */
struct tally {
    struct file_header file;
    uint64_t lost;         /* losses that could not be counted in another file */
    uint64_t refused_call; /* the number, plus one, of a system call that was skipped as seccomp would kill for it */
    uint64_t
        breadcrumbs_taken; /* each module of each process takes breadcrumbs[breadcrumbs_taken++ % TALLY_BREADCRUMBS] */
    uint16_t breadcrumbs[TALLY_BREADCRUMBS]; /* the number, plus one, of the system call that is under way; or zero */
};

_Static_assert(sizeof(struct tally) == 4096, "it is mapped as one page");

/* A counter file holds the counts of one module. A process claims a free one, maps it shared and increments in place,
 * so a kill loses nothing. When the process has ended, another may claim the file and count on. The module's counts are
 * the sum over all its counter files.
 *
 *   one page             this header
 *   8 bytes a counter    one for each edge that has a counter, in the order of the module's description
 *   16 bytes an entry    the table of targets: how often each indirect branch went to each address */
struct counter_file_header {
    struct file_header file;
    uint64_t key;     /* of the module's description */
    uint64_t size;    /* of the file */
    uint64_t owner;   /* the process that counts here: its start time, above OWNER_PID_BITS of its ID */
    uint64_t dropped; /* indirect branches that found no room in the table of targets */
};

enum {
    COUNTER_FILE_HEADER_SIZE = 4096,
    OWNER_PID_BITS = 22,
    TARGET_MAX_PROBES = 64, /* how many buckets a search tries before the branch is dropped */
};

/* A bucket of the table of targets, which is an open-addressed hash table. A *site* is an indirect branch; a module
 * numbers its sites from zero. The key is (site + 1) << 32 | offset, where the offset is the target's distance from the
 * module's lowest address, or TARGET_OUTSIDE. A bucket whose count is zero is unused. */
struct target_entry {
    uint64_t key;
    uint64_t count;
};

/* Most sites have only one target. So the table of targets opens with one of these for each site, and the probe counts
 * in it without hashing. A reader need not know: to it, `distance` and `zero` look like an unused target_entry. */
struct usual_target {
    struct target_entry entry; /* a frequent target, which the hash table may count too */
    uint64_t distance;         /* of that target from the module's lowest address, also when it lies outside */
    uint64_t zero;
};

/* The offset that stands for all targets in other modules. */
#define TARGET_OUTSIDE UINT32_MAX
#define TARGET_HASH_FACTOR 0x9e3779b97f4a7c15

/* The hash from which the search for a key's bucket starts. */
static inline uint64_t target_home(uint64_t key)
{
    return key * TARGET_HASH_FACTOR >> 32;
}

/* Where the table of targets starts: behind the counters, aligned to the size of an entry. */
static inline uint64_t counter_file_targets_offset(uint64_t counter_count)
{
    return COUNTER_FILE_HEADER_SIZE + (counter_count + 1) / 2 * sizeof(struct target_entry);
}

/* The size of a counter file with room for `target_capacity` entries, in whole pages. */
static inline uint64_t counter_file_size(uint64_t counter_count, uint64_t target_capacity)
{
    uint64_t size = counter_file_targets_offset(counter_count) + target_capacity * sizeof(struct target_entry);
    return (size + COUNTER_FILE_HEADER_SIZE - 1) / COUNTER_FILE_HEADER_SIZE * COUNTER_FILE_HEADER_SIZE;
}
