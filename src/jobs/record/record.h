/* The jobs of `graft record`: they run a command, or attach to a process, and leave a recording of it. */
#pragma once

#include "jobs/record/instrument.h"
#include "process/launch/launch.h"
#include "recording/memory/records.h"

struct record_options {
    struct instrument_options instrument; /* the job sets its `folder` */
    struct workload workload;             /* without a command, Graft attaches to `process` for the duration */
    pid_t process;
    const text_vector *files; /* the files to instrument; if empty, the program and its libraries */
    const char *output;
    uint64_t frequency; /* samples for each second of CPU time */
    bool is_wall;       /* threads are sampled off the CPU too */
    bool append;
    bool quiets_output; /* the standard output of the command and the load goes to standard error */

    /* If `sink` is set, a memory trace goes there in place of the disk, and the code's descriptions to `modules`. */
    struct trace_sink sink;
    struct memory_recording *modules;
};

/* The launch of the options' workload. */
struct launch launch_for_recording(const struct record_options *options, const struct stand_ins *stand_ins);

/* Records samples of the command or the process. Nothing is rewritten. */
struct error *record_samples(const struct record_options *options, struct outcome *outcome);

/* Records any other kind, through record_command_run or record_process. */
struct error *record_with_probes(const struct record_options *options, struct outcome *outcome);

/* Runs the command with instrumented stand-ins in the place of its files. */
struct error *record_command_run(const struct record_options *options, struct outcome *outcome);

/* Attaches to the process, records until the duration is over or Ctrl-C comes, and detaches. */
struct error *record_process(const struct record_options *options);

/* Warns if no instrumented code ran. `caveat` is added to the warning. */
void warn_if_empty(const struct record_options *options, const char *caveat);
