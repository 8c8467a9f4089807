#include "cli/command.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

enum {
    HELP_COLUMN = 37
};

/* What getopt returns. */
enum {
    CODE_OPERAND = 1,
    CODE_FIRST_OPTION = 0x100,
    CODE_FIRST_RULE = 0x200,
};

static const struct option_spelling spellings[OPTION_IDS] = {
    [OPTION_OUTPUT] = {"output", "PATH", 'o'},
    [OPTION_JSON] = {"json", NULL},
    [OPTION_PROFILE] = {"profile", "PROFILE"},
    [OPTION_SHUFFLE] = {"shuffle", "SEED"},
    [OPTION_MAX_FUNCTIONS] = {"max-functions", "N"},
    [OPTION_HUGE_PAGES] = {"huge-pages", NULL},
    [OPTION_HTML] = {"html", "PAGE"},
    [OPTION_EXACT] = {"exact", NULL},
    [OPTION_IN] = {"in", "FILE"},
    [OPTION_APPEND] = {"append", NULL},
    [OPTION_OUTPUT_FILE] = {"output-file", "PATH"},
    [OPTION_PAIRS] = {"pairs", "N"},
    [OPTION_LIMIT] = {"limit", "N"},
    [OPTION_BLOCKS] = {"blocks", NULL},
    [OPTION_TABLES] = {"tables", NULL},
    [OPTION_TO] = {"to", "FORMAT"},
    [OPTION_PID] = {"pid", "PID"},
    [OPTION_DURATION] = {"duration", "SECONDS"},
    [OPTION_FREQUENCY] = {"frequency", "HZ"},
    [OPTION_TREE] = {"tree", NULL},
    [OPTION_BY] = {"by", "GROUP", .choices = "thread process rank"},
    [OPTION_SKIP] = {"skip", "N"},
    [OPTION_THREAD] = {"thread", "ID"},
    [OPTION_PHYSICAL] = {"physical", NULL},
    [OPTION_START_AFTER] = {"start-after", "N"},
    [OPTION_STOP_AFTER] = {"stop-after", "N"},
    [OPTION_MAX_SIZE] = {"max-size", "SIZE"},
    [OPTION_L1I] = {"l1i", "SIZE,WAYS,LINE"},
    [OPTION_L1D] = {"l1d", "SIZE,WAYS,LINE"},
    [OPTION_L2] = {"l2", "SIZE,WAYS,LINE"},
    [OPTION_LL] = {"ll", "SIZE,WAYS,LINE"},
    [OPTION_ITLB] = {"itlb", "ENTRIES,WAYS"},
    [OPTION_DTLB] = {"dtlb", "ENTRIES,WAYS"},
    [OPTION_STLB] = {"stlb", "ENTRIES,WAYS"},
    [OPTION_PAGE_SIZE] = {"page-size", "SIZE"},
    [OPTION_CORES] = {"cores", "N"},
    [OPTION_POLICY] = {"policy", "NAME", .choices = "lru fifo lfu"},
    [OPTION_PREFETCH] = {"prefetch", "NAME", .choices = "none nextline"},
    [OPTION_WARM_UP] = {"warm-up", "N"},
    [OPTION_EXE] = {"exe", "FILE", 'e'},
    [OPTION_FUNCTIONS] = {"functions", NULL, 'f'},
    [OPTION_DEMANGLE] = {"demangle", NULL, 'C'},
    [OPTION_INLINES] = {"inlines", NULL, 'i'},
    [OPTION_ADDRESSES] = {"addresses", NULL, 'a'},
    [OPTION_PRETTY] = {"pretty-print", NULL, 'p'},
    [OPTION_BASE_NAMES] = {"basenames", NULL, 's'},
};

typedef VECTOR(struct option) option_vector;

static int argument_need(enum option_id id)
{
    if (id == OPTION_DEMANGLE)
        return optional_argument; /* addr2line takes a style there */
    return spellings[id].value ? required_argument : no_argument;
}

static void list_options(const struct command *command, option_vector *options, byte_buffer *letters)
{
    buffer_print(letters, "-:h");
    for (const struct option_use *use = command->options; use->id; use++) {
        vector_push(options, (struct option){spellings[use->id].name, argument_need(use->id), NULL,
                                             CODE_FIRST_OPTION + (int)use->id});
        if (spellings[use->id].letter)
            buffer_print(letters, "%c%s", spellings[use->id].letter, spellings[use->id].value ? ":" : "");
    }
    for (int kind = 0; command->takes_selection && kind < RULE_KINDS; kind++)
        vector_push(options, (struct option){rule_spellings[kind].name,
                                             rule_spellings[kind].value ? required_argument : no_argument, NULL,
                                             CODE_FIRST_RULE + kind});
    vector_push(options, (struct option){"help", no_argument, NULL, 'h'});
    vector_push(options, (struct option){0});
    buffer_u8(letters, 0);
}

static struct error *take_word(int code, const char *word, struct arguments *arguments)
{
    if (code == '?')
        return error_usage("unknown option '%s'", word);
    if (code == ':')
        return error_usage("%s needs a value", word);
    if (code >= CODE_FIRST_RULE)
        return selection_add(&arguments->selection, (enum rule_kind)(code - CODE_FIRST_RULE), optarg);
    arguments->wants_help |= code == 'h';
    if (code == CODE_OPERAND)
        vector_push(&arguments->operands, optarg);
    for (int id = 0; id < OPTION_IDS; id++)
        if (code == CODE_FIRST_OPTION + id || code == spellings[id].letter)
            vector_push(&arguments->values[id], optarg);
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
    option_vector options = {0};
    byte_buffer letters = {0};
    list_options(command, &options, &letters);
    struct error *error = NULL;
    for (int at = 1, code;
         !error && (code = getopt_long(count, words, (char *)letters.items, options.items, NULL)) != -1; at = optind)
        error = take_word(code, words[at], arguments);
    vector_deinit(&options);
    vector_deinit(&letters);
    return error ? error : take_rest(command, words + optind, arguments);
}

void arguments_deinit(struct arguments *arguments)
{
    vector_deinit(&arguments->operands);
    for (size_t id = 0; id < OPTION_IDS; id++)
        vector_deinit(&arguments->values[id]);
    selection_deinit(&arguments->selection);
}

const struct option_spelling *option_spelling(enum option_id id)
{
    return &spellings[id];
}

const char *option_name(enum option_id id)
{
    return spellings[id].name;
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

bool parse_size(const char **text, uint64_t *size)
{
    static const char units[] = "KkMmGg";
    char *end;
    errno = 0;
    uint64_t number = strtoull(*text, &end, 10);
    bool is_number = **text >= '0' && **text <= '9' && !errno;
    const char *unit = *end ? strchr(units, *end) : NULL;
    *text = end + (unit != NULL);
    return is_number && !__builtin_mul_overflow(number, unit ? 1024 << (unit - units) / 2 * 10 : 1, size);
}

struct error *option_size(const struct arguments *arguments, enum option_id id, uint64_t *size)
{
    const char *text = option_text(arguments, id, NULL);
    const char *rest = text;
    if (text && (!parse_size(&rest, size) || *rest || !*size))
        return error_usage("--%s needs a size above zero, such as 4096, 64K or 2M, not '%s'", spellings[id].name, text);
    return NULL;
}

struct error *option_only_if(const struct arguments *arguments, enum option_id id, bool applies, const char *where)
{
    return applies || !option_given(arguments, id) ? NULL : error_usage("--%s goes with %s", spellings[id].name, where);
}

struct error *operand_kind(const struct arguments *arguments, enum recording_kind *kind)
{
    const char *name = arguments->operands.items[0];
    for (*kind = RECORDING_COUNTS; *kind < RECORDING_KINDS; ++*kind)
        if (strcmp(name, recording_kind_name(*kind)) == 0)
            return NULL;
    return error_usage("unknown kind '%s'; the kinds are `counts`, `calls`, `memory` and `samples`", name);
}

struct error *check_probe_options(const struct arguments *arguments, enum recording_kind kind)
{
    if ((arguments->selection.given >> RULE_STACKS & 1) && kind != RECORDING_CALLS)
        return error_usage("--stacks goes with `calls`");
    return option_only_if(arguments, OPTION_EXACT, kind == RECORDING_COUNTS, "`counts`");
}

struct error *read_memory_options(const struct arguments *arguments, enum recording_kind kind,
                                  struct memory_options *options)
{
    for (enum option_id id = OPTION_PHYSICAL; id <= OPTION_MAX_SIZE; id++)
        TRY(option_only_if(arguments, id, kind == RECORDING_MEMORY, "`memory`"));
    options->has_pages = option_given(arguments, OPTION_PHYSICAL);
    TRY(option_number(arguments, OPTION_START_AFTER, &options->skip));
    TRY(option_number(arguments, OPTION_STOP_AFTER, &options->limit));
    if (option_given(arguments, OPTION_STOP_AFTER) && options->skip + options->limit <= options->skip)
        return error_usage("--stop-after needs a number of instructions above zero");
    return option_size(arguments, OPTION_MAX_SIZE, &options->max_size);
}

struct error *read_thread_option(const struct arguments *arguments, enum recording_kind kind, uint64_t *thread)
{
    TRY(option_only_if(arguments, OPTION_THREAD, kind == RECORDING_MEMORY, "a `memory` recording"));
    return option_number(arguments, OPTION_THREAD, thread);
}

const char *operand_recording(const struct arguments *arguments)
{
    return arguments->operands.count ? arguments->operands.items[0] : RECORDING_DEFAULT_FOLDER;
}

static void print_option(char letter, const char *name, const char *value, const char *help)
{
    int width = letter ? printf("  -%c, ", letter) : printf("  ");
    width += printf("--%s %s", name, value ? value : "");
    printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", help);
}

void print_command_help(const struct command *command)
{
    printf("Usage: %s\n\n%s\n\nOptions:\n", command->usage, command->description);
    for (const struct option_use *use = command->options; use->id; use++)
        print_option(spellings[use->id].letter, spellings[use->id].name, spellings[use->id].value, use->help);
    print_option('h', "help", NULL, "show this help");
    if (command->takes_selection)
        puts("\nSelection (" SELECTION_HELP "):");
    for (size_t kind = 0; command->takes_selection && kind < RULE_KINDS; kind++)
        print_option(0, rule_spellings[kind].name, rule_spellings[kind].value, rule_spellings[kind].help);
    printf("\nExample:\n  %s\n", command->example);
}
