/* What a command of `graft` consists of: its options, its help, and the function that runs it. Also declares the
 * functions with which a command reads its arguments. */
#pragma once

#include "jobs/select/selection.h"
#include "recording/folder.h"
#include "rewrite/plan/plan.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_WRONG_USAGE = 2,
    EXIT_DIFFERENT = 3,
    EXIT_RECORD_FAILED = 125,
};

enum option_id {
    OPTION_END,
    OPTION_OUTPUT,
    OPTION_JSON,
    OPTION_PROFILE,
    OPTION_SHUFFLE,
    OPTION_MAX_FUNCTIONS,
    OPTION_HUGE_PAGES,
    OPTION_HUGE_HEAP,
    OPTION_TUNE,
    OPTION_CODE_BUDGET,
    OPTION_DISABLE_PASS,
    OPTION_SAVE_PROFILE,
    OPTION_ALLOW_STALE,
    OPTION_HTML,
    OPTION_EXACT,
    OPTION_IMPORTS,
    OPTION_SUMMARY,
    OPTION_IN,
    OPTION_APPEND,
    OPTION_OUTPUT_FILE,
    OPTION_PAIRS,
    OPTION_LIMIT,
    OPTION_BLOCKS,
    OPTION_TABLES,
    OPTION_TO,
    OPTION_PID,
    OPTION_DURATION,
    OPTION_WALL,
    OPTION_FREQUENCY,
    OPTION_TREE,
    OPTION_BY,
    OPTION_SKIP,
    OPTION_THREAD,
    OPTION_FUNCTION,
    OPTION_FROM,
    OPTION_UNTIL,
    OPTION_MIN_TIME,
    OPTION_DEPTH,
    OPTION_SLOWEST,
    OPTION_CALLERS,
    OPTION_PHYSICAL,
    OPTION_START_AFTER,
    OPTION_STOP_AFTER,
    OPTION_MAX_SIZE,
    OPTION_WITHIN,
    OPTION_L1I,
    OPTION_L1D,
    OPTION_L2,
    OPTION_LL,
    OPTION_ITLB,
    OPTION_DTLB,
    OPTION_STLB,
    OPTION_PAGE_SIZE,
    OPTION_CORES,
    OPTION_POLICY,
    OPTION_PREFETCH,
    OPTION_WARM_UP,
    OPTION_BY_SUBJECT,
    OPTION_SHARING,
    OPTION_EXE,
    OPTION_FUNCTIONS,
    OPTION_DEMANGLE,
    OPTION_INLINES,
    OPTION_ADDRESSES,
    OPTION_PRETTY,
    OPTION_BASE_NAMES,
    OPTION_SECTION,
    OPTION_TARGET,
    OPTION_RECURSE_LIMIT,
    OPTION_NO_RECURSE_LIMIT,
    OPTION_VERSION,
    OPTION_LOAD,
    OPTION_READY,
    OPTION_METRIC,
    OPTION_LOWER_IS_BETTER,
    OPTION_IGNORE_OUTPUT,
    OPTION_PREPARE,
    OPTION_ROOT,
    OPTION_INSTALL,
    OPTION_IDS,
};

/* A parsed command line. All texts are borrowed from it. */
struct arguments {
    text_vector operands;
    text_vector values[OPTION_IDS]; /* one for each time that the option was given */
    regex_t *patterns[OPTION_IDS];  /* those that option_pattern has compiled */
    struct selection selection;
    char **command; /* what follows `--`; NULL if nothing does */
    bool wants_help;
};

struct option_spelling {
    const char *name;
    const char *value; /* its name in the help; NULL for a switch */
    char letter;
    const char *choices; /* the values that it may have, with commas between; or NULL */
};

/* An option as one command offers it. */
struct option_use {
    enum option_id id;
    const char *help;
};

struct command {
    const char *name;
    const char *summary;
    const char *usage; /* one line for each form */
    const char *description;
    const char *example;
    struct option_use options[40];
    size_t min_operands;
    size_t max_operands;
    bool takes_selection;
    bool knows_calls; /* so that --stacks is worth listing, and --within is taken */
    bool takes_command;
    int failure_status; /* EXIT_FAILED if zero */

    /* Does the work. Sets `status` to the exit status, unless it returns an error. */
    struct error *(*run)(struct arguments *arguments, int *status);
};

extern const struct command optimize_command;
extern const struct command run_command;
extern const struct command compare_command;
extern const struct command status_command;
extern const struct command refresh_command;
extern const struct command install_command;
extern const struct command uninstall_command;
extern const struct command inspect_command;
extern const struct command instrument_command;
extern const struct command record_command;
extern const struct command report_command;
extern const struct command view_command;
extern const struct command diff_command;
extern const struct command simulate_command;
extern const struct command export_command;
extern const struct command merge_command;
extern const struct command symbolize_command;

/* All commands in the order of the help, followed by NULL. */
extern const struct command *const commands[];

/* The usual jobs, as lines for a shell. */
extern const char first_steps[];

/* `words` starts with the command's name. The arguments need arguments_deinit even after a failure. */
struct error *arguments_init(const struct command *command, int count, char **words, struct arguments *arguments);
void arguments_deinit(struct arguments *arguments);

const struct option_spelling *option_spelling(enum option_id id);
const char *option_name(enum option_id id);
bool option_given(const struct arguments *arguments, enum option_id id);

/* The last value given, or `fallback`. */
const char *option_text(const struct arguments *arguments, enum option_id id, const char *fallback);

/* As option_text, but fails if the value is empty. Without a fallback, the option must be given. */
struct error *option_word(const struct arguments *arguments, enum option_id id, const char *fallback,
                          const char **value);

/* The value's place among the option's choices; zero if it was not given. */
struct error *option_choice(const struct arguments *arguments, enum option_id id, uint32_t *index);

/* Reads --limit, whose default is `usual`. UINT64_MAX stands for all, which is the default with --json. */
struct error *option_limit(const struct arguments *arguments, uint64_t usual, uint64_t *limit);

/* Reads a whole number. This and the following functions leave the result alone if the option was not given. */
struct error *option_number(const struct arguments *arguments, enum option_id id, uint64_t *number);

/* Reads a number from 1 to `most`. */
struct error *option_count(const struct arguments *arguments, enum option_id id, uint64_t most, uint64_t *count);

/* Reads a size above zero, which may end in K, M or G. */
struct error *option_size(const struct arguments *arguments, enum option_id id, uint64_t *size);

/* Reads a time with its unit, such as 500ns, 20us, 1.5ms or 2s. */
struct error *option_time(const struct arguments *arguments, enum option_id id, uint64_t *nanoseconds);

/* Reads an extended regular expression, which belongs to the arguments. If the option was given several times, the
 * pattern matches what any of them does. */
struct error *option_pattern(struct arguments *arguments, enum option_id id, const regex_t **pattern);

/* Parses a size that may end in K, M or G, and advances `text` past it. */
bool parse_size(const char **text, uint64_t *size);

/* Reads the kind of recording that the first operand names. */
struct error *operand_kind(const struct arguments *arguments, enum recording_kind *kind);

/* Checks that the options which `instrument` and `record` share suit the kind. */
struct error *check_probe_options(const struct arguments *arguments, enum recording_kind kind);
struct error *read_memory_options(const struct arguments *arguments, enum recording_kind kind,
                                  struct memory_options *options);

/* Reads what a recording of calls is to keep. */
struct error *read_call_options(const struct arguments *arguments, enum recording_kind kind,
                                struct call_options *options);

/* Those of its options that MEMORY_OPTIONS lacks. */
#define CALL_OPTIONS                                                                                                   \
    {OPTION_SUMMARY, "for calls: keep totals and latencies for each chain of callers, and no timeline"},               \
    {                                                                                                                  \
        OPTION_MIN_TIME, "for calls: leave out those that are shorter, such as 20us"                                   \
    }

/* The options that read_memory_options reads, for the table of a command. */
#define MEMORY_OPTIONS                                                                                                 \
    {OPTION_PHYSICAL, "for memory: note each page's physical address; needs root"},                                    \
        {OPTION_START_AFTER, "for memory: leave out each process's first N instructions"},                             \
        {OPTION_STOP_AFTER, "for memory: keep only N instructions of each process"},                                   \
    {                                                                                                                  \
        OPTION_MAX_SIZE, "such as 500M; for calls: keep the newest; for memory: count the rest as lost"                \
    }

/* The recording that the first operand names, or else the default folder. */
const char *operand_recording(const struct arguments *arguments);

/* Fails if the option was given, unless `applies`; `where` says what it goes with. */
struct error *option_only_if(const struct arguments *arguments, enum option_id id, bool applies, const char *where);
