/* Tells from a training run whether --huge-heap is worth suggesting. */
#pragma once

#include "jobs/optimize/optimizer.h"
#include "jobs/optimize/time_sampler.h"

/* Whether this kernel gives transparent huge pages to a process that asks for them. */
bool kernel_offers_huge_pages(void);

/* A generous bound on the page faults that a file's counting copy adds to each process. */
uint64_t faults_of_counting_copy(uint64_t file_size, const struct optimize_summary *summary);

/* Whether page faults took much of the run's time, even without `own_faults` in each of its processes. */
bool faults_suggest_huge_heap(const struct outcome *outcome, const struct time_sampler *times, uint64_t own_faults);
