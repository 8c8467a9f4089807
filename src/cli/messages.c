/* Prints messages, and a progress bar if standard error is a terminal. */
#include "cli/messages.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "report/names.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 20,
    ACTIVITY_WIDTH = 55,
};

static int shown_width;

/* Overwrites the bar with spaces, so that the terminal needs to know no escape sequence. */
void progress_end(void)
{
    if (shown_width)
        fprintf(stderr, "\r%*s\r", shown_width, "");
    shown_width = 0;
}

static void show_progress(const char *activity, const char *subject, size_t done, size_t total)
{
    progress_end();
    if (!activity || !isatty(STDERR_FILENO))
        return;
    char bar[BAR_WIDTH + 1] = {0};
    memset(bar, '.', BAR_WIDTH);
    memset(bar, '#', BAR_WIDTH * done / total);
    char *name = printable(path_base_name(subject));
    shown_width = fprintf(stderr, "[%s] %s %.*s", bar, activity, ACTIVITY_WIDTH - (int)strlen(activity), name);
    free(name);
}

__attribute__((format(printf, 2, 0))) static void say_list(const char *prefix, const char *format, va_list arguments)
{
    char *text = text_format_list(format, arguments);
    char *line = printable(text);
    progress_end();
    fprintf(stderr, "graft: %s%s\n", prefix, line);
    free(line);
    free(text);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list("", format, arguments);
    va_end(arguments);
}

PRINTF_LIKE(1) static void warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list("warning: ", format, arguments);
    va_end(arguments);
}

const struct listener terminal_listener = {show_progress, warn, say};

void announce_html_report(const char *path)
{
    char *shown = printable(path);
    progress_end();
    printf("Wrote %s: open it in a browser.\n", shown);
    free(shown);
}
