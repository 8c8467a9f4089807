/* Goes by the number of page faults, since only root may sample where the kernel spends its time. */
#include "jobs/optimize/heap_advice.h"

#include "base/numbers.h"

#include <stdio.h>
#include <string.h>

enum {
    MIN_HEAP_FAULTS = 1024,   /* in each process; a heap of less than 4 MiB gains nothing */
    RUNTIME_FAULTS = 64,      /* what starting the runtime costs */
    FAULT_AROUND = 1 << 16,   /* the bytes of a file that the kernel maps in one fault */
    COUNTED_PER_FAULT = 2048, /* the bytes of code whose counters cost one fault */
};

static const double FAULT_SECONDS = 2e-6; /* for taking a page, zeroing it and giving it back */
static const double MIN_FAULT_SHARE = 0.05;

bool kernel_offers_huge_pages(void)
{
    char modes[64];
    FILE *setting = fopen("/sys/kernel/mm/transparent_hugepage/enabled", "re");
    if (!setting)
        return false;
    const bool is_on = fgets(modes, sizeof modes, setting) && !strstr(modes, "[never]");
    fclose(setting);
    return is_on;
}

/* The copy adds code of up to twice the file's size, and counters, which are touched only for functions that run. */
uint64_t faults_of_counting_copy(uint64_t file_size, const struct optimize_summary *summary)
{
    return RUNTIME_FAULTS + 2 * file_size / FAULT_AROUND + summary->bytes_moved / COUNTED_PER_FAULT;
}

bool faults_suggest_huge_heap(const struct outcome *outcome, const struct time_sampler *times, uint64_t own_faults)
{
    const uint64_t processes = max_u64(times->processes.count, 1);
    if (outcome->page_faults / processes < own_faults + MIN_HEAP_FAULTS)
        return false;
    const double seconds = FAULT_SECONDS * (double)(outcome->page_faults - processes * own_faults);
    return seconds >= MIN_FAULT_SHARE * outcome->cpu_seconds && kernel_offers_huge_pages();
}
