/* Matches a metric's pattern line by line, and parses the number. */
#include "jobs/compare/metric.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"

/* Within these bounds, products of ratios of metrics stay finite and above zero. */
static const double SMALLEST_VALUE = 1e-30;
static const double LARGEST_VALUE = 1e30;

struct error *metric_init(const char *pattern, bool is_lower_better, struct metric *metric)
{
    *metric = (struct metric){.pattern = pattern, .is_lower_better = is_lower_better};
    int failure = regcomp(&metric->expression, pattern, REG_EXTENDED);
    if (failure) {
        char cause[128];
        regerror(failure, &metric->expression, cause, sizeof cause);
        return error_usage("--metric '%s': %s; give an extended regular expression", pattern, cause);
    }
    if (metric->expression.re_nsub)
        return NULL;
    metric_deinit(metric);
    return error_usage("--metric '%s' has no group; put parentheses around the number, as in 'tps = ([0-9.]+)'",
                       pattern);
}

void metric_deinit(struct metric *metric)
{
    regfree(&metric->expression);
}

/* Copies the output with a terminator at the end of each line. A carriage return ends a line too, since progress is
 * often shown with those. */
static void split_lines(struct span output, byte_buffer *lines)
{
    buffer_append(lines, output.bytes, output.size);
    buffer_u8(lines, 0);
    vector_for_each (byte, lines)
        if (*byte == '\n' || *byte == '\r')
            *byte = 0;
}

/* What the first group captures in the last line that matches, for the caller to free; or NULL. */
static char *find_capture(const struct metric *metric, struct span output)
{
    byte_buffer lines = {0};
    char *capture = NULL;
    split_lines(output, &lines);
    const char *end = (const char *)lines.items + lines.count;
    for (const char *line = (const char *)lines.items; line < end; line += strlen(line) + 1) {
        regmatch_t groups[2];
        if (!*line || regexec(&metric->expression, line, 2, groups, 0) != 0 || groups[1].rm_so < 0)
            continue;
        free(capture);
        capture = text_format("%.*s", groups[1].rm_eo - groups[1].rm_so, line + groups[1].rm_so);
    }
    vector_deinit(&lines);
    return capture;
}

/* Takes a number with blanks around it, and perhaps with commas between its thousands. */
static bool parse_number(const char *text, double *value)
{
    const size_t group_size = 3;
    byte_buffer plain = {0};
    for (const char *letter = text; *letter; letter++)
        if (*letter != ',' || letter == text || strspn(letter + 1, DIGITS) != group_size)
            buffer_u8(&plain, (uint8_t)*letter);
    buffer_u8(&plain, 0);
    char *rest;
    *value = strtod((const char *)plain.items, &rest);
    while (isspace((uint8_t)*rest))
        rest++;
    bool is_sound = !*rest && *value >= SMALLEST_VALUE && *value <= LARGEST_VALUE;
    vector_deinit(&plain);
    return is_sound;
}

static const char *remedy_for(const struct metric *metric)
{
    return strstr(metric->pattern, "\\d") ? "an extended regular expression has [0-9] for \\d"
                                          : "run that alone to see what it prints";
}

struct error *metric_read(const struct metric *metric, struct span output, struct span messages, const char *source,
                          double *value)
{
    char *capture = find_capture(metric, output);
    if (!capture)
        capture = find_capture(metric, messages);
    if (!capture)
        return error_create("--metric '%s' matches no line of %s's output; %s", metric->pattern, source,
                            remedy_for(metric));
    struct error *error = NULL;
    if (!parse_number(capture, value))
        error = error_create("--metric '%s' captures '%.60s' in %s's output, which is no positive number; its first "
                             "group must hold just the number",
                             metric->pattern, capture, source);
    free(capture);
    return error;
}
