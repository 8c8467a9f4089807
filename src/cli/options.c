/* The spelling of every option, and the parser that sorts a command line into `struct arguments`. */
#include "cli/command.h"

#include <getopt.h>
#include <string.h>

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
    [OPTION_HUGE_HEAP] = {"huge-heap", NULL},
    [OPTION_TUNE] = {"tune", NULL},
    [OPTION_CODE_BUDGET] = {"code-budget", "PERCENT"},
    [OPTION_DISABLE_PASS] = {"disable-pass", "NAME"},
    [OPTION_HTML] = {"html", "PATH"},
    [OPTION_SAVE_PROFILE] = {"save-profile", "PATH"},
    [OPTION_ALLOW_STALE] = {"allow-stale", NULL},
    [OPTION_EXACT] = {"exact", NULL},
    [OPTION_IMPORTS] = {"imports", NULL},
    [OPTION_SUMMARY] = {"summary", NULL},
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
    [OPTION_WALL] = {"wall", NULL},
    [OPTION_FREQUENCY] = {"frequency", "HZ"},
    [OPTION_TREE] = {"tree", NULL},
    [OPTION_BY] = {"by", "GROUP", .choices = "thread,process,rank,module,line"},
    [OPTION_SKIP] = {"skip", "N"},
    [OPTION_THREAD] = {"thread", "ID"},
    [OPTION_FUNCTION] = {"function", "REGEX"},
    [OPTION_FROM] = {"from", "TIME"},
    [OPTION_UNTIL] = {"until", "TIME"},
    [OPTION_MIN_TIME] = {"min-time", "TIME"},
    [OPTION_DEPTH] = {"depth", "N"},
    [OPTION_SLOWEST] = {"slowest", "N"},
    [OPTION_CALLERS] = {"callers", "REGEX"},
    [OPTION_PHYSICAL] = {"physical", NULL},
    [OPTION_START_AFTER] = {"start-after", "N"},
    [OPTION_WITHIN] = {"within", "REGEX"},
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
    [OPTION_POLICY] = {"policy", "NAME", .choices = "lru,fifo,lfu"},
    [OPTION_PREFETCH] = {"prefetch", "NAME", .choices = "none,nextline"},
    [OPTION_WARM_UP] = {"warm-up", "N"},
    [OPTION_BY_SUBJECT] = {"by", "WHAT", .choices = "data,caller,instruction"},
    [OPTION_SHARING] = {"sharing", NULL},
    [OPTION_EXE] = {"exe", "FILE", 'e'},
    [OPTION_FUNCTIONS] = {"functions", NULL, 'f'},
    [OPTION_DEMANGLE] = {"demangle", NULL, 'C'},
    [OPTION_INLINES] = {"inlines", NULL, 'i'},
    [OPTION_ADDRESSES] = {"addresses", NULL, 'a'},
    [OPTION_PRETTY] = {"pretty-print", NULL, 'p'},
    [OPTION_BASE_NAMES] = {"basenames", NULL, 's'},
    [OPTION_SECTION] = {"section", "NAME", 'j'},
    [OPTION_TARGET] = {"target", "NAME", 'b', "elf64-x86-64,elf64-little,default"},
    [OPTION_RECURSE_LIMIT] = {"recurse-limit", NULL, 'R'},
    [OPTION_NO_RECURSE_LIMIT] = {"no-recurse-limit", NULL, 'r'},
    [OPTION_VERSION] = {"version", NULL, 'v'},
    [OPTION_LOAD] = {"load", "SHELL"},
    [OPTION_READY] = {"ready", "SHELL"},
    [OPTION_METRIC] = {"metric", "REGEX"},
    [OPTION_LOWER_IS_BETTER] = {"lower-is-better", NULL},
    [OPTION_IGNORE_OUTPUT] = {"ignore-output", NULL},
    [OPTION_PREPARE] = {"prepare", "SHELL"},
    [OPTION_ROOT] = {"root", "ROOT"},
    [OPTION_INSTALL] = {"install", NULL},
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
        if ((kind != RULE_WITHIN && kind != RULE_VALUES) || command->knows_calls)
            vector_push(options, (struct option){rule_spellings[kind].name,
                                                 rule_spellings[kind].value ? required_argument : no_argument, NULL,
                                                 CODE_FIRST_RULE + kind});
    vector_push(options, (struct option){"help", no_argument, NULL, 'h'});
    vector_push(options, (struct option){0});
    buffer_u8(letters, 0);
}

static struct error *take_word(int code, const char *word, struct arguments *arguments)
{
    if (code == '?' && optopt >= CODE_FIRST_OPTION)
        return error_usage("%.*s takes no value", (int)strcspn(word, "="), word);
    if (code == '?')
        return error_usage("unknown option '%s'", word);
    if (code == ':')
        return error_usage("%s needs a value", word);
    if (code >= CODE_FIRST_RULE)
        return selection_add(&arguments->selection, (enum rule_kind)(code - CODE_FIRST_RULE), optarg);
    if (code == spellings[OPTION_RECURSE_LIMIT].letter || code == CODE_FIRST_OPTION + OPTION_RECURSE_LIMIT)
        arguments->values[OPTION_NO_RECURSE_LIMIT].count = 0; /* the last of the two holds */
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
    for (size_t id = 0; id < OPTION_IDS; id++) {
        vector_deinit(&arguments->values[id]);
        if (arguments->patterns[id])
            regfree(arguments->patterns[id]);
        free(arguments->patterns[id]);
    }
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
