/* The options that make COMMAND a server, which several commands share. */
#pragma once

#include "cli/command.h"
#include "process/launch/workload.h"

/* Reads COMMAND, --ready, --load and --duration. The workload's command is NULL if none was given. */
struct error *read_workload(const struct arguments *arguments, struct workload *workload);

/* The help for --load and --ready, for the table of a command. */
#define SERVER_OPTIONS                                                                                                 \
    {OPTION_LOAD, "COMMAND is a server: run this against it, then end it with SIGTERM"},                               \
    {                                                                                                                  \
        OPTION_READY, "try this until it succeeds, before the load"                                                    \
    }

/* The same, and --duration. */
#define WORKLOAD_OPTIONS                                                                                               \
    SERVER_OPTIONS,                                                                                                    \
    {                                                                                                                  \
        OPTION_DURATION, "end COMMAND after this long"                                                                 \
    }
