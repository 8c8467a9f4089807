/* The table of the kinds of recording. */
#include "jobs/kinds/kinds.h"

static const struct kind_jobs kinds[RECORDING_KINDS] = {
    [RECORDING_COUNTS] = {.record = record_with_probes,
                          .print_report = report_counts,
                          .fill_html = fill_html_with_counts,
                          .read_side = read_side_of_counts,
                          .merge = merge_counts,
                          .has_probes = true,
                          .can_attach = true},
    [RECORDING_SAMPLES] = {.record = record_samples,
                           .print_report = report_call_tree,
                           .print_records = view_trace,
                           .fill_html = fill_html_with_stacks,
                           .read_side = read_side_of_stacks,
                           .merge = merge_samples,
                           .can_attach = true,
                           .has_stacks = true},
    [RECORDING_CALLS] = {.record = record_with_probes,
                         .print_report = report_call_tree,
                         .print_records = view_trace,
                         .fill_html = fill_html_with_stacks,
                         .read_side = read_side_of_stacks,
                         .merge = merge_calls,
                         .has_probes = true,
                         .can_attach = true,
                         .has_stacks = true},
    [RECORDING_MEMORY] = {.record = record_with_probes,
                          .print_report = report_memory,
                          .print_records = view_memory,
                          .fill_html = fill_html_with_memory,
                          .read_side = read_side_of_memory,
                          .merge = merge_memory,
                          .has_probes = true},
};

const struct kind_jobs *jobs_of_kind(enum recording_kind kind)
{
    return &kinds[kind];
}
