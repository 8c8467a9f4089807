/* The one error convention: a function that can fail returns an error, or NULL on success,
 * and gives its result through the last parameter. Whoever receives an error owns it. */
#pragma once

enum error_code {
    ERROR_FAILED,
    ERROR_USAGE, /* the command line was wrong */
};

struct error {
    enum error_code code;
    char *message; /* one line: the file, the cause, the remedy */
};

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define MAKES_ERROR __attribute__((warn_unused_result, returns_nonnull))

/* Creates an error with the code ERROR_FAILED; error_usage gives it ERROR_USAGE. */
MAKES_ERROR PRINTF_LIKE(1) struct error *error_create(const char *format, ...);
MAKES_ERROR PRINTF_LIKE(1) struct error *error_usage(const char *format, ...);

/* As error_create, followed by ": " and the text for errno. */
MAKES_ERROR PRINTF_LIKE(1) struct error *error_from_errno(const char *format, ...);

/* Puts "subject: " before the error's message, and returns the error. NULL passes through. */
struct error *error_about(const char *subject, struct error *error);

/* Returns `first` and destroys `second`; or returns `second` if `first` is NULL. */
struct error *error_first(struct error *first, struct error *second);

/* Frees an error, which may be NULL. Wrapped around a call, it says that the call's failure does not matter. */
void error_destroy(struct error *error);

/* Returns the call's error, if there is one, from the enclosing function. It releases nothing. */
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        struct error *failure_ = (call);                                                                               \
        if (failure_)                                                                                                  \
            return failure_;                                                                                           \
    } while (0)
