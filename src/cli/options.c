#include "cli/command.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

/* What getopt returns. */
enum {
    CODE_OPERAND = 1,
    CODE_FIRST_OPTION = 0x100,
    CODE_FIRST_RULE = 0x200,
};

static const struct {
    const char *name;
    const char *value; /* its name in the help; NULL for a switch */
} spellings[OPTION_IDS] = {
    [OPTION_OUTPUT] = {"output", "PATH"},
    [OPTION_JSON] = {"json", NULL},
    [OPTION_PROFILE] = {"profile", "REC"},
    [OPTION_SHUFFLE] = {"shuffle", "SEED"},
    [OPTION_MAX_FUNCTIONS] = {"max-functions", "N"},
    [OPTION_EXACT] = {"exact", NULL},
    [OPTION_IN] = {"in", "FILE"},
    [OPTION_APPEND] = {"append", NULL},
    [OPTION_OUTPUT_FILE] = {"output-file", "PATH"},
    [OPTION_PAIRS] = {"pairs", "N"},
    [OPTION_LIMIT] = {"limit", "N"},
    [OPTION_BLOCKS] = {"blocks", NULL},
    [OPTION_TABLES] = {"tables", NULL},
    [OPTION_TO] = {"to", "FORMAT"},
};

typedef VECTOR(struct option) option_vector;

static bool takes_option(const struct command *command, enum option_id id)
{
    for (const struct option_use *use = command->options; use->id; use++)
        if (use->id == id)
            return true;
    return false;
}

static option_vector long_options(const struct command *command)
{
    option_vector options = {0};
    for (const struct option_use *use = command->options; use->id; use++)
        vector_push(&options,
                    (struct option){spellings[use->id].name, spellings[use->id].value ? required_argument : no_argument,
                                    NULL, CODE_FIRST_OPTION + (int)use->id});
    for (int kind = 0; command->takes_selection && kind < RULE_KINDS; kind++)
        vector_push(&options, (struct option){rule_option_name((enum rule_kind)kind), required_argument, NULL,
                                              CODE_FIRST_RULE + kind});
    vector_push(&options, (struct option){"help", no_argument, NULL, 'h'});
    vector_push(&options, (struct option){0});
    return options;
}

static struct error *take_word(int code, const char *word, struct arguments *arguments)
{
    if (code == '?')
        return error_usage("unknown option '%s'", word);
    if (code == ':')
        return error_usage("%s needs a value", word);
    if (code >= CODE_FIRST_RULE)
        return selection_add(&arguments->selection, (enum rule_kind)(code - CODE_FIRST_RULE), optarg);
    if (code == 'h')
        arguments->wants_help = true;
    else if (code == CODE_OPERAND)
        vector_push(&arguments->operands, optarg);
    else
        vector_push(&arguments->values[code == 'o' ? OPTION_OUTPUT : code - CODE_FIRST_OPTION], optarg);
    return NULL;
}

static struct error *take_rest(const struct command *command, char **rest, struct arguments *arguments)
{
    if (command->takes_command && *rest)
        arguments->command = rest;
    for (; !command->takes_command && *rest; rest++)
        vector_push(&arguments->operands, *rest);
    if (arguments->wants_help)
        return NULL;
    if (arguments->operands.count > command->max_operands)
        return error_usage("unexpected '%s'%s", arguments->operands.items[command->max_operands],
                           command->takes_command ? "; put -- before the command" : "");
    if (arguments->operands.count < command->min_operands)
        return error_usage("too few arguments: %.*s", (int)strcspn(command->usage, "\n"), command->usage);
    return NULL;
}

struct error *arguments_init(const struct command *command, int count, char **words, struct arguments *arguments)
{
    *arguments = (struct arguments){0};
    option_vector options = long_options(command);
    const char *letters = takes_option(command, OPTION_OUTPUT) ? "-:ho:" : "-:h";
    struct error *error = NULL;
    for (int at = 1, code; !error && (code = getopt_long(count, words, letters, options.items, NULL)) != -1;
         at = optind)
        error = take_word(code, words[at], arguments);
    vector_deinit(&options);
    return error ? error : take_rest(command, words + optind, arguments);
}

void arguments_deinit(struct arguments *arguments)
{
    vector_deinit(&arguments->operands);
    for (size_t id = 0; id < OPTION_IDS; id++)
        vector_deinit(&arguments->values[id]);
    selection_deinit(&arguments->selection);
}

bool option_given(const struct arguments *arguments, enum option_id id)
{
    return arguments->values[id].count;
}

const char *option_text(const struct arguments *arguments, enum option_id id, const char *fallback)
{
    return option_given(arguments, id) ? *vector_last(&arguments->values[id]) : fallback;
}

struct error *option_required(const struct arguments *arguments, enum option_id id, const char **value)
{
    *value = option_text(arguments, id, "");
    if (**value)
        return NULL;
    return id == OPTION_OUTPUT ? error_usage("name the output with -o")
                               : error_usage("--%s is missing", spellings[id].name);
}

struct error *option_number(const struct arguments *arguments, enum option_id id, uint64_t *number)
{
    const char *text = option_text(arguments, id, NULL);
    if (!text)
        return NULL;
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || errno)
        return error_usage("--%s needs a whole number, not '%s'", spellings[id].name, text);
    return NULL;
}

struct error *check_kind(const struct arguments *arguments)
{
    const char *kind = arguments->operands.items[0];
    return strcmp(kind, "counts") == 0 ? NULL : error_usage("unknown kind '%s'; the kind is `counts`", kind);
}

static void print_option(const char *letter, const char *name, const char *value, const char *help)
{
    int width = printf("  %s--%s %s", letter, name, value ? value : "");
    printf("%*s%s\n", width < 30 ? 30 - width : 1, "", help);
}

void print_command_help(const struct command *command)
{
    static const char *const rule_help[RULE_KINDS] = {"admit matching functions that a default leaves out",
                                                      "leave out matching functions",
                                                      "admit only matching functions",
                                                      "admit matching files that a default leaves out",
                                                      "leave out matching files",
                                                      "admit only matching files"};
    printf("Usage: %s\n\n%s\n\nOptions:\n", command->usage, command->description);
    for (const struct option_use *use = command->options; use->id; use++)
        print_option(use->id == OPTION_OUTPUT ? "-o, " : "", spellings[use->id].name, spellings[use->id].value,
                     use->help);
    print_option("-h, ", "help", NULL, "show this help");
    if (command->takes_selection)
        puts("\nSelection (extended regular expressions, tried on raw and demangled names; each may be repeated):");
    for (int kind = 0; command->takes_selection && kind < RULE_KINDS; kind++)
        print_option("", rule_option_name((enum rule_kind)kind), "REGEX", rule_help[kind]);
    printf("\nExample:\n  %s\n", command->example);
}
