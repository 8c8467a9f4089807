/* The job of `graft status`, and the reports that all jobs on a bundle fill. */
#include "base/memory.h"
#include "jobs/deploy/deployment.h"

#include <string.h>

struct file_report *report_on(file_report_vector *reports, const char *path)
{
    vector_for_each (report, reports)
        if (!strcmp(report->path, path))
            return report;
    vector_push(reports, (struct file_report){.path = text_copy(path)});
    return vector_last(reports);
}

void file_reports_deinit(file_report_vector *reports)
{
    vector_for_each (report, reports) {
        free(report->path);
        free(report->previous_path);
    }
    vector_deinit(reports);
}

void report_states(const struct bundle *bundle, const char *root, file_report_vector *reports)
{
    vector_for_each (file, &bundle->files)
        report_on(reports, file->path)->status = bundle_file_status(file, root);
}

struct error *bundle_status(const struct deployment *deployment, file_report_vector *reports)
{
    struct bundle bundle;
    TRY(bundle_open(deployment->bundle, &bundle));
    struct error *error = bundle_check_contents(&bundle);
    if (!error)
        report_states(&bundle, deployment->root, reports);
    bundle_close(&bundle);
    return error;
}
