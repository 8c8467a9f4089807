#include "base/file.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "report/counts.h"

#include <string.h>

static struct error *check_not_a_module(const struct recording *recording, const char *output)
{
    vector_for_each (module, &recording->modules)
        if (file_is_same(module->path, output))
            return error_create("%s: is a recorded program, which Graft never overwrites; choose another name with -o",
                                output);
    return NULL;
}

static struct error *run(struct arguments *arguments, int *status)
{
    const char *format;
    const char *output;
    TRY(option_required(arguments, OPTION_TO, &format));
    TRY(option_required(arguments, OPTION_OUTPUT, &output));
    if (strcmp(format, "lcov") != 0)
        return error_usage("unknown format '%s'; the format is `lcov`", format);

    struct recording recording = {0};
    byte_buffer contents = {0};
    text_vector skipped = {0};
    struct error *error =
        recording_add(&recording, arguments->operands.count ? arguments->operands.items[0] : RECORDING_DEFAULT_FOLDER);
    if (!error)
        error = check_not_a_module(&recording, output);
    if (!error)
        error = export_lcov(&recording, &contents, &skipped);
    if (!error)
        error = file_write(output, buffer_span(&contents, 0), file_default_mode());
    for (size_t i = 0; !error && i < skipped.count; i++)
        terminal_listener.warn("left out: %s", skipped.items[i]);
    texts_deinit(&skipped);
    vector_deinit(&contents);
    recording_deinit(&recording);
    *status = EXIT_DONE;
    return error;
}

const struct command export_command = {
    .name = "export",
    .summary = "write a recording in another tool's format",
    .usage = "graft export [REC] --to FORMAT -o OUT",
    .description =
        "`lcov` gives line and function coverage. It needs the recorded files where they were, with their debug\n"
        "information inside or beside them.",
    .example = "graft export graft.data --to lcov -o coverage.info && genhtml coverage.info -o coverage",
    .options = {{OPTION_TO, "lcov"}, {OPTION_OUTPUT, "the file to write"}},
    .max_operands = 1,
    .run = run,
};
