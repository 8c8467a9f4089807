#pragma once

#include "jobs/record/instrument.h"
#include "process/launch/launch.h"
#include "recording/memory/records.h"

struct record_options {
    struct instrument_options instrument; /* its folder is set by the job */
    char *const *command;                 /* NULL to attach instead */
    pid_t process;
    uint64_t duration;        /* in nanoseconds; zero for no limit */
    const text_vector *files; /* if empty: the program and its libraries */
    const char *output;
    uint64_t frequency; /* of samples */
    bool append;
    bool quiets_output;     /* the command's standard output goes to standard error */
    struct trace_sink sink; /* for memory: if set, it gets the trace, and `modules` the code */
    struct memory_recording *modules;
};

/* One for each way of recording. */
struct error *record_command_run(const struct record_options *options, struct outcome *outcome);
struct error *record_samples(const struct record_options *options, struct outcome *outcome);

struct error *record_process(const struct record_options *options);

void warn_if_empty(const struct record_options *options, const char *caveat);

/* Instruments the program, to stand in for itself. */
struct error *add_instrumented_stand_in(struct stand_ins *stand_ins, const struct program *program,
                                        const struct instrument_options *options);
