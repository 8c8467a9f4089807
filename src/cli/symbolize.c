/* The command line of `graft symbolize`. Its output is addr2line's, to the letter, since other programs parse it. */
#include <graft/symbolize.h>

#include "base/files/file.h"
#include "base/memory.h"
#include "base/words.h"
#include "cli/command.h"
#include "jobs/files/input.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct answerer {
    graft_symbolizer *symbolizer;
    const struct arguments *arguments;
    struct image image;
    const struct section *section; /* that addresses are relative to, or NULL */
    struct source_map sources;     /* opened when a symbol is first asked for */
    bool demangles;
};

static void print_function(const struct answerer *answerer, const char *symbol)
{
    char *name = answerer->demangles
                     ? demangled_within(symbol, !option_given(answerer->arguments, OPTION_NO_RECURSE_LIMIT))
                     : NULL;
    fputs(name ? name : symbol, stdout);
    free(name);
}

static void print_frame(const struct answerer *answerer, const struct graft_frame *frame)
{
    const struct arguments *arguments = answerer->arguments;
    bool is_pretty = option_given(arguments, OPTION_PRETTY);
    bool is_known = frame->function || frame->file;
    if (option_given(arguments, OPTION_FUNCTIONS)) {
        print_function(answerer, frame->function ? frame->function : "??");
        fputs(is_pretty ? (is_known ? " at " : " ") : "\n", stdout);
    }
    const char *file = frame->file ? frame->file : "??";
    fputs(option_given(arguments, OPTION_BASE_NAMES) ? path_base_name(file) : file, stdout);
    if (!frame->line)
        puts(is_known ? ":?" : ":0");
    else if (frame->discriminator)
        printf(":%" PRIu32 " (discriminator %" PRIu32 ")\n", frame->line, frame->discriminator);
    else
        printf(":%" PRIu32 "\n", frame->line);
    if (frame->is_inlined && is_pretty)
        fputs(" (inlined by) ", stdout);
}

/* Finds a symbol by its name, or else by its demangled name. Returns NULL if there is none. */
static const struct symbol *find_symbol(struct answerer *answerer, const char *name)
{
    if (!answerer->sources.image.path)
        error_destroy(source_map_open(answerer->image.path, &answerer->sources));
    vector_for_each (symbol, &answerer->sources.symbols)
        if (strcmp(symbol->name, name) == 0)
            return symbol;
    vector_for_each (symbol, &answerer->sources.symbols) {
        char *readable = demangled(symbol->name);
        bool is_same = strcmp(readable, name) == 0;
        free(readable);
        if (is_same)
            return symbol;
    }
    return NULL;
}

/* Reads SYMBOL or SYMBOL+OFFSET, where the offset is written as in C. */
static uint64_t read_symbol(struct answerer *answerer, const char *text)
{
    size_t length = strcspn(text, "+ \t\r\n");
    char *name = text_format("%.*s", (int)length, text);
    const struct symbol *symbol = find_symbol(answerer, name);
    const char *rest = text + length + strspn(text + length, " \t");
    free(name);
    return symbol ? symbol->address + (*rest == '+' ? strtoull(rest + 1, NULL, 0) : 0) : 0;
}

/* What is neither an address nor a symbol gives zero: perf sends a comma to learn where an answer ends. */
static uint64_t read_address(struct answerer *answerer, const char *text)
{
    char *end = NULL;
    text += strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0 ? strlen(BYTE_ORDER_MARK) : 0;
    text += strspn(text, " \t");
    uint64_t address = isxdigit((uint8_t)*text) ? strtoull(text, &end, 16) : 0;
    if (end && (!*end || isspace((uint8_t)*end)) && end[strspn(end, " \t")] != '+')
        return address;
    return isalpha((uint8_t)*text) || *text == '_' ? read_symbol(answerer, text) : 0;
}

static void answer(struct answerer *answerer, const char *text)
{
    const struct arguments *arguments = answerer->arguments;
    const uint64_t given = read_address(answerer, text);
    uint64_t address = given;
    if (answerer->section)
        address = given < answerer->section->header.sh_size ? answerer->section->header.sh_addr + given : 0;
    size_t count;
    const struct graft_frame *frames = graft_symbolize(
        answerer->symbolizer, &address, 1, option_given(arguments, OPTION_INLINES) ? GRAFT_INLINE_FRAMES : 0U, &count);
    if (option_given(arguments, OPTION_ADDRESSES))
        printf("0x%016" PRIx64 "%s", given, option_given(arguments, OPTION_PRETTY) ? ": " : "\n");
    for (size_t i = 0; i < count; i++)
        print_frame(answerer, &frames[i]);
}

/* A carriage return on its own ends a line too. */
static void answer_lines(struct answerer *answerer, const char *text)
{
    do {
        answer(answerer, text);
        text += strcspn(text, "\r");
        text += strspn(text, "\r\n");
    } while (*text);
}

/* Answers are flushed just before Graft could wait for more, so a batch costs few writes and a dialogue works. */
static ssize_t flush_and_read(void *cookie, char *bytes, size_t size)
{
    (void)cookie;
    fflush(stdout);
    return read(STDIN_FILENO, bytes, size);
}

static struct error *answer_input(struct answerer *answerer)
{
    FILE *input = fopencookie(NULL, "r", (cookie_io_functions_t){.read = flush_and_read});
    if (!input)
        return error_from_errno("standard input");
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, input) > 0;)
        answer_lines(answerer, line);
    struct error *error = ferror(input) ? error_from_errno("standard input") : NULL;
    free(line);
    fclose(input);
    return error;
}

/* Of addr2line's styles, only `none` makes a difference: the others are told from the symbol. */
static struct error *read_demangling(const struct arguments *arguments, bool *demangles)
{
    static const char styles[] = "none,auto,gnu-v3,java,gnat,dlang,rust";
    const text_vector *given = &arguments->values[OPTION_DEMANGLE];
    const char *style = given->count && *vector_last(given) ? *vector_last(given) : "auto";
    if (find_choice(styles, style, strlen(style)) == NO_INDEX)
        return error_usage("--demangle '%s': choose from %s", style, styles);
    *demangles = given->count && strcmp(style, "none") != 0;
    return NULL;
}

static struct error *open_file(struct answerer *answerer)
{
    const char *section = option_text(answerer->arguments, OPTION_SECTION, NULL);
    TRY(open_named_file(option_text(answerer->arguments, OPTION_EXE, "a.out"), &answerer->image));
    answerer->section = section ? image_section(&answerer->image, section) : NULL;
    if (section && !answerer->section)
        return error_create("%s: has no section %s", answerer->image.path, section);
    char *message;
    answerer->symbolizer = graft_symbolizer_open(answerer->image.path, &message);
    struct error *error = message ? error_create("%s", message) : NULL;
    free(message);
    return error;
}

static struct error *run(struct arguments *arguments, int *status)
{
    struct answerer answerer = {.arguments = arguments};
    uint32_t target;
    *status = EXIT_DONE;
    if (option_given(arguments, OPTION_VERSION)) {
        puts("graft " GRAFT_VERSION);
        return NULL;
    }
    TRY(option_choice(arguments, OPTION_TARGET, &target));
    TRY(read_demangling(arguments, &answerer.demangles));
    struct error *error = open_file(&answerer);
    for (size_t i = 0; !error && i < arguments->operands.count; i++)
        answer(&answerer, arguments->operands.items[i]);
    if (!error && !arguments->operands.count)
        error = answer_input(&answerer);
    graft_symbolizer_close(answerer.symbolizer);
    source_map_close(&answerer.sources);
    image_close(&answerer.image);
    return error;
}

const struct command symbolize_command = {
    .name = "symbolize",
    .summary = "turn addresses into functions, files and lines, as addr2line does",
    .usage = "graft symbolize -e FILE [-Cfiaps] [-j SECTION] [ADDRESS...]",
    .description =
        "Without ADDRESS, answers each line of standard input. An address is hexadecimal, as in the file, or is\n"
        "SYMBOL+OFFSET. One in Graft's output gets the original's names and lines. @FILE reads options from FILE.\n"
        "Under the name addr2line, Graft runs this command.",
    .example = "graft symbolize -e python3.11 -Cfip 0x52a7d0",
    .options = {{OPTION_EXE, "the program or library (default a.out)"},
                {OPTION_FUNCTIONS, "show function names"},
                {OPTION_DEMANGLE, "demangle C++ and Rust names"},
                {OPTION_INLINES, "show the functions into which the code was inlined"},
                {OPTION_ADDRESSES, "show each address before its answer"},
                {OPTION_PRETTY, "one line for each frame"},
                {OPTION_BASE_NAMES, "show files without their folders"},
                {OPTION_SECTION, "take addresses as offsets in this section"},
                {OPTION_TARGET, "the file's format, which can only be elf64-x86-64"},
                {OPTION_NO_RECURSE_LIMIT, "demangle names however deeply they nest"},
                {OPTION_RECURSE_LIMIT, "leave such names mangled (the default)"},
                {OPTION_VERSION, "show Graft's version"}},
    .max_operands = SIZE_MAX,
    .run = run,
};
