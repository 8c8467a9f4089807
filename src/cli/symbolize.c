/* The command line of `graft symbolize`. Its output is addr2line's, to the letter, since other programs parse it. */
#include <graft/symbolize.h>

#include "base/files/file.h"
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
};

static void print_frame(const struct arguments *arguments, const struct graft_frame *frame)
{
    bool is_pretty = option_given(arguments, OPTION_PRETTY);
    bool is_known = frame->function || frame->file;
    if (option_given(arguments, OPTION_FUNCTIONS)) {
        fputs(frame->function ? frame->function : "??", stdout);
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

/* What is no address is answered as an unknown one: perf sends a comma to learn where an answer ends. */
static void answer(const struct answerer *answerer, const char *text)
{
    const struct arguments *arguments = answerer->arguments;
    char *end = NULL;
    text += strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0 ? strlen(BYTE_ORDER_MARK) : 0;
    text += strspn(text, " \t");
    uint64_t address = isxdigit((uint8_t)*text) ? strtoull(text, &end, 16) : 0;
    address = address && (!*end || isspace((uint8_t)*end)) ? address : 0;
    uint32_t flags = (option_given(arguments, OPTION_DEMANGLE) ? GRAFT_DEMANGLE : 0U) |
                     (option_given(arguments, OPTION_INLINES) ? GRAFT_INLINE_FRAMES : 0U);
    size_t count;
    const struct graft_frame *frames = graft_symbolize(answerer->symbolizer, &address, 1, flags, &count);
    if (option_given(arguments, OPTION_ADDRESSES))
        printf("0x%016" PRIx64 "%s", address, option_given(arguments, OPTION_PRETTY) ? ": " : "\n");
    for (size_t i = 0; i < count; i++)
        print_frame(arguments, &frames[i]);
}

/* A carriage return on its own ends a line too. */
static void answer_lines(const struct answerer *answerer, const char *text)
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

static struct error *answer_input(const struct answerer *answerer)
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

static struct error *run(struct arguments *arguments, int *status)
{
    struct image image;
    char *message;
    TRY(open_named_file(option_text(arguments, OPTION_EXE, "a.out"), &image));
    struct answerer answerer = {graft_symbolizer_open(image.path, &message), arguments};
    struct error *error = message ? error_create("%s", message) : NULL;
    free(message);
    image_close(&image);
    if (error)
        return error;
    vector_for_each (text, &arguments->operands)
        answer(&answerer, *text);
    if (!arguments->operands.count)
        error = answer_input(&answerer);
    graft_symbolizer_close(answerer.symbolizer);
    *status = EXIT_DONE;
    return error;
}

const struct command symbolize_command = {
    .name = "symbolize",
    .summary = "turn addresses into functions, files and lines, as addr2line does",
    .usage = "graft symbolize -e FILE [-Cfiaps] [ADDRESS...]",
    .description =
        "Without ADDRESS, answers each line of standard input. Addresses are hexadecimal, as in the file. One in\n"
        "Graft's output gets the original's names and lines. Under the name addr2line, Graft runs this command.",
    .example = "graft symbolize -e python3.11 -Cfip 0x52a7d0",
    .options = {{OPTION_EXE, "the program or library (default a.out)"},
                {OPTION_FUNCTIONS, "show function names"},
                {OPTION_DEMANGLE, "demangle C++ and Rust names"},
                {OPTION_INLINES, "show the functions into which the code was inlined"},
                {OPTION_ADDRESSES, "show each address before its answer"},
                {OPTION_PRETTY, "one line for each frame"},
                {OPTION_BASE_NAMES, "show files without their folders"}},
    .max_operands = SIZE_MAX,
    .run = run,
};
