/* The list of commands, and the examples that `graft --help` shows. */
#include "cli/command.h"

const struct command *const commands[] = {
    &optimize_command,  &run_command,      &compare_command,    &status_command, &refresh_command,   &install_command,
    &uninstall_command, &inspect_command,  &instrument_command, &record_command, &report_command,    &view_command,
    &diff_command,      &simulate_command, &export_command,     &merge_command,  &symbolize_command, NULL,
};

const char first_steps[] = "  # Make an application faster, measure the gain, and use it\n"
                           "  graft optimize -o fast -- ./app training-input\n"
                           "  graft compare fast -- ./app other-input\n"
                           "  graft run fast -- ./app other-input\n"
                           "\n"
                           "  # Make a faster copy of one file\n"
                           "  graft optimize ./app -o app-fast -- ./app training-input\n"
                           "  graft compare ./app app-fast -- ./app other-input\n"
                           "\n"
                           "  # Trace a running process; read the timeline here, or open the file in ui.perfetto.dev\n"
                           "  graft record calls --pid $PID --duration 1\n"
                           "  graft view --limit 40\n"
                           "  graft export --to perfetto -o timeline.pftrace\n"
                           "\n"
                           "  # Find the source lines with the most cache misses, in a program built with -g\n"
                           "  graft simulate -- ./app other-input\n";
