/* Runs a job on a bundle, and prints how each file stands; see the header. */
#include "cli/deployment.h"

#include "base/files/rooted.h"
#include "cli/messages.h"
#include "report/json.h"
#include "report/names.h"

#include <stdio.h>

static void print_json(const file_report_vector *reports)
{
    json_t *files = json_array();
    vector_for_each (report, reports) {
        json_t *file = json_pack("{so ss sb sb sb}", "path", json_text(report->path), "state",
                                 file_state_name(report->status.state), "installed", report->status.is_installed,
                                 "replaced", report->was_replaced, "refreshed", report->was_refreshed);
        if (report->was_refreshed)
            json_object_set_new(file, "matched_share", json_real(report->matched_share));
        if (report->previous_path)
            json_object_set_new(file, "previous_path", json_text(report->previous_path));
        json_array_append_new(files, file);
    }
    json_print(json_pack("{so}", "files", files));
}

static void print_path(const char *before, const char *path)
{
    char *text = printable(path);
    printf("%s%s", before, text);
    free(text);
}

static void print_row(const struct file_report *report)
{
    printf("%-7s  %-9s", file_state_name(report->status.state), report->status.is_installed ? "yes" : "no");
    print_path("  ", report->path);
    if (report->previous_path)
        print_path(", formerly ", report->previous_path);
    if (report->was_refreshed)
        printf(": refreshed, with %.1f%% of its profile", 100 * report->matched_share);
    if (report->was_replaced)
        printf("%s%s", report->was_refreshed ? ", and " : ": ",
               report->status.is_installed ? "put in place" : "the original is back");
    if (report->status.is_covered)
        fputs(": the optimized file is mounted over it, as inside `graft run`", stdout);
    if (report->status.is_unreadable)
        fputs(": this user cannot read it", stdout);
    putchar('\n');
}

static void print_reports(const struct arguments *arguments, const file_report_vector *reports)
{
    progress_end();
    if (option_given(arguments, OPTION_JSON)) {
        print_json(reports);
        return;
    }
    puts("state    installed  file");
    vector_for_each (report, reports)
        print_row(report);
    fflush(stdout);
}

static void advise(const struct arguments *arguments, const file_report_vector *reports)
{
    bool has_stale = false;
    vector_for_each (report, reports) {
        has_stale |= report->status.state == FILE_STALE && !report->status.is_unreadable;
        if (report->status.state == FILE_MISSING)
            terminal_listener.warn("%s: is missing; `graft refresh` follows a library that an upgrade has renamed, and "
                                   "any other file needs `graft optimize` again",
                                   report->path);
    }
    if (has_stale)
        say("a stale file has changed since it was optimized, and runs as it is; `graft refresh` on %s optimizes it",
            arguments->operands.items[0]);
}

struct error *run_deployment_job(const struct arguments *arguments, deployment_job *job, int status_if_behind,
                                 int *status)
{
    const char *root_name;
    char *root;
    TRY(option_word(arguments, OPTION_ROOT, "/", &root_name));
    TRY(root_from_name(root_name, &root));
    file_report_vector reports = {0};
    struct error *error = job(&(struct deployment){arguments->operands.items[0], root, &terminal_listener}, &reports);
    bool has_changed = false;
    *status = EXIT_DONE;
    vector_for_each (report, &reports) {
        has_changed |= report->was_replaced || report->was_refreshed;
        if (report->status.state != FILE_CURRENT)
            *status = status_if_behind;
    }
    if (!error || has_changed)
        print_reports(arguments, &reports);
    if (!error && !option_given(arguments, OPTION_JSON))
        advise(arguments, &reports);
    file_reports_deinit(&reports);
    free(root);
    return error;
}
