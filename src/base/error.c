/* Creates and combines errors. Each error owns its message on the heap. */
#include "base/error.h"

#include "base/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static struct error *error_adopt(enum error_code code, char *message)
{
    struct error *error = allocate(1, sizeof *error);
    error->code = code;
    error->message = message;
    return error;
}

struct error *error_create(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = text_format_list(format, arguments);
    va_end(arguments);
    return error_adopt(ERROR_FAILED, message);
}

struct error *error_usage(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = text_format_list(format, arguments);
    va_end(arguments);
    return error_adopt(ERROR_USAGE, message);
}

struct error *error_from_errno(const char *format, ...)
{
    const char *cause = strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    char *subject = text_format_list(format, arguments);
    va_end(arguments);
    char *message = text_format("%s: %s", subject, cause);
    free(subject);
    return error_adopt(ERROR_FAILED, message);
}

struct error *error_about(const char *subject, struct error *error)
{
    if (error) {
        char *message = text_format("%s: %s", subject, error->message);
        free(error->message);
        error->message = message;
    }
    return error;
}

void error_destroy(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}

struct error *error_first(struct error *first, struct error *second)
{
    if (first)
        error_destroy(second);
    return first ? first : second;
}
