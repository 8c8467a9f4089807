/* The jobs of `graft status`, `install`, `uninstall` and `refresh`, which keep a bundle and a system in step. */
#pragma once

#include "jobs/bundle/state.h"
#include "jobs/listener.h"

struct deployment {
    const char *bundle;
    const char *root; /* see base/files/rooted.h */
    const struct listener *listener;
};

/* What was done with one file, and how it stands afterwards. */
struct file_report {
    char *path;
    struct file_status status;
    bool was_replaced; /* by its optimized version, or by its original */
    bool was_refreshed;
    double matched_share; /* of its profile, if it was refreshed */
    char *previous_path;  /* if it was refreshed under a new name; or NULL */
};

typedef VECTOR(struct file_report) file_report_vector;

/* The report on this path, which is appended if there is none yet. */
struct file_report *report_on(file_report_vector *reports, const char *path);
void file_reports_deinit(file_report_vector *reports);

/* Notes how each of the bundle's files stands now. */
void report_states(const struct bundle *bundle, const char *root, file_report_vector *reports);

/* Each job adds to `reports`. One that fails may still have dealt with some files, and the reports then say which. */
struct error *bundle_status(const struct deployment *deployment, file_report_vector *reports);

/* Installs each current file. It is an error if another is stale, or if all are missing. */
struct error *bundle_install(const struct deployment *deployment, file_report_vector *reports);

/* Puts back the original of each file that was installed from the bundle, be it from an earlier version of it. */
struct error *bundle_uninstall(const struct deployment *deployment, file_report_vector *reports);

/* Optimizes each stale file again, and then installs if asked to. A file that cannot be optimized stays stale and is an
 * error, but does not hold up the others. */
struct error *bundle_refresh(const struct deployment *deployment, bool installs, file_report_vector *reports);

/* For bundle_refresh: installs each current file of an open and checked bundle. */
struct error *install_current_files(const struct deployment *deployment, const struct bundle *bundle,
                                    file_report_vector *reports);
