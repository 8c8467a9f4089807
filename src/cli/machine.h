/* The options by which `simulate` and `report --html` describe the simulated machine. */
#pragma once

#include "cli/command.h"
#include "report/simulate/machine.h"

/* For the table of a command. Each line of help starts with `lead`. */
#define MACHINE_OPTIONS(lead)                                                                                          \
    {OPTION_L1I, lead "each core's cache for instructions (default 32K,8,64)"},                                        \
        {OPTION_L1D, lead "each core's cache for data (default 32K,8,64)"},                                            \
        {OPTION_L2, lead "give each core a second level"},                                                             \
        {OPTION_LL, lead "the last level, which is shared (default 8M,16,64)"},                                        \
        {OPTION_ITLB, lead "each core's TLB for instructions (default 32,32)"},                                        \
        {OPTION_DTLB, lead "each core's TLB for data (default 32,32)"},                                                \
        {OPTION_STLB, lead "the TLB behind those two (default 1024,4)"},                                               \
        {OPTION_PAGE_SIZE, lead "for the TLBs (default 4K)"},                                                          \
        {OPTION_CORES, lead "threads take them in turn (default 4)"},                                                  \
        {OPTION_POLICY, lead "lru (the default), fifo or lfu"},                                                        \
        {OPTION_PREFETCH, lead "none (the default), or nextline: after a miss of data"},                               \
        {OPTION_WARM_UP, lead "count nothing for the first N instructions"},                                           \
    {                                                                                                                  \
        OPTION_PHYSICAL, lead "let the caches see physical addresses"                                                  \
    }

/* What the options leave open is as in the default machine. */
struct error *read_machine(const struct arguments *arguments, struct machine_options *machine);

/* As option_only_if, for each of these options. */
struct error *machine_options_only_if(const struct arguments *arguments, bool condition, const char *what);
