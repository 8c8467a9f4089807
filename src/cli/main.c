/* Finds the command that the first word names, runs it, and turns its error into a message and an exit status. */
#include "base/files/cleaner.h"
#include "base/files/file.h"
#include "base/files/scratch.h"
#include "base/memory.h"
#include "cli/help.h"
#include "cli/messages.h"
#include "cli/option_files.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

static void print_overview(FILE *stream)
{
    fputs("Usage: graft COMMAND [OPTIONS]\n\nGraft rewrites x86-64 Linux programs and libraries as they are "
          "shipped.\n\nCommands:\n",
          stream);
    for (size_t i = 0; commands[i]; i++)
        fprintf(stream, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
    fprintf(stream, "\nExamples:\n%s\n`graft COMMAND --help` tells more.\n", first_steps);
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; commands[i]; i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

static int failure_status(const struct command *command)
{
    return command->failure_status ? command->failure_status : EXIT_FAILED;
}

static int status_of_error(const struct command *command, struct error *error)
{
    int status = failure_status(command);
    if (error->code == ERROR_USAGE) {
        say("%s: %s; see `graft %s --help`", command->name, error->message, command->name);
        status = EXIT_WRONG_USAGE;
    } else {
        say("%s", error->message);
    }
    error_destroy(error);
    return status;
}

static struct error *flush_output(void)
{
    return fflush(stdout) == 0 && !ferror(stdout) ? NULL : error_from_errno("standard output: cannot write");
}

static int status_after_printing(void)
{
    struct error *error = flush_output();
    return error ? status_of_error(&(struct command){0}, error) : EXIT_DONE;
}

static int carry_out(const struct command *command, int count, char **words)
{
    struct arguments arguments;
    int status = EXIT_DONE;
    mapped_files_watch(failure_status(command));
    struct error *error = arguments_init(command, count, words, &arguments);
    if (!error && arguments.wants_help)
        print_command_help(command);
    else if (!error)
        error = command->run(&arguments, &status);
    /* An input that changed meanwhile is the likely cause of any other error. A command that wrote a file has made
     * this check already. */
    if (error || !(option_given(&arguments, OPTION_OUTPUT) || option_given(&arguments, OPTION_HTML)))
        error = error_first(mapped_files_check(), error);
    arguments_deinit(&arguments);
    if (!error)
        error = flush_output();
    return error ? status_of_error(command, error) : status;
}

/* Replaces the second spelling that addr2line has for some options by the first. */
static void respell(char **word)
{
    static const char *const pairs[][2] = {
        {"-V", "-v"}, {"-H", "-h"}, {"--recursion-limit", "-R"}, {"--no-recursion-limit", "-r"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (strcmp(*word, pairs[i][0]) == 0) {
            free(*word);
            *word = text_copy(pairs[i][1]);
        }
    }
}

static int symbolize(int count, char *const *words)
{
    text_vector expanded = expand_option_files(count, words);
    vector_for_each (word, &expanded)
        respell(word);
    int status = carry_out(&symbolize_command, (int)expanded.count, expanded.items);
    texts_deinit(&expanded);
    return status;
}

/* With a handler, a write past the file size limit fails instead of killing; and unlike SIG_IGN, it ends at exec. */
static void do_nothing(int number)
{
    (void)number;
}

int main(int count, char **words)
{
    if (count > 0 && strcmp(path_base_name(words[0]), "addr2line") == 0)
        return symbolize(count, words);
    if (count == 2 && strcmp(words[0], CLEANER_NAME) == 0) {
        scratch_remove_when_unused(words[1]);
        return EXIT_DONE;
    }
    if (count < 2) {
        print_overview(stderr);
        return EXIT_WRONG_USAGE;
    }
    bool wants_help = strcmp(words[1], "--help") == 0 || strcmp(words[1], "-h") == 0 || strcmp(words[1], "help") == 0;
    if (strcmp(words[1], "--version") == 0) {
        puts("graft " GRAFT_VERSION);
        return status_after_printing();
    }
    if (wants_help && count == 2) {
        print_overview(stdout);
        return status_after_printing();
    }
    const struct command *command = find_command(words[1 + wants_help]);
    if (!command) {
        say("unknown command '%s'; see `graft --help`", words[1 + wants_help]);
        return EXIT_WRONG_USAGE;
    }
    if (wants_help) {
        print_command_help(command);
        return status_after_printing();
    }
    scratch_clean_up_at_end();
    if (command != &run_command) /* it must start quickly, however full the temporary folder is */
        scratch_sweep(NULL);
    if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);
    return command == &symbolize_command ? symbolize(count - 1, words + 1) : carry_out(command, count - 1, words + 1);
}
