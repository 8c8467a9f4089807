/* What each kind of recording can do, and the function that does it. The commands look a kind up here, and know no
 * more of it. To add a report, or a kind, fill in its row in kinds.c. */
#pragma once

#include "jobs/record/record.h"
#include "jobs/report/diff.h"
#include "jobs/report/html_report.h"
#include "jobs/report/merge.h"
#include "jobs/report/printed_report.h"

struct kind_jobs {
    struct error *(*record)(const struct record_options *options, struct outcome *outcome);
    struct error *(*print_report)(const struct recording_source *source, const struct report_options *options);

    /* For `graft view`. NULL if the kind holds only totals. */
    struct error *(*print_records)(const struct recording_source *source, const struct view_options *options);

    html_filler *fill_html;
    side_reader *read_side; /* for `graft diff` */
    recording_merger *merge;
    bool has_probes; /* recording it rewrites files, and so takes a selection */
    bool can_attach;
    bool has_stacks; /* its report is a call tree */
};

const struct kind_jobs *jobs_of_kind(enum recording_kind kind);
