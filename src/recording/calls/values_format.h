/* How arguments and results lie in a stream of calls. The runtime includes this header too.
 *
 * The values of an event stand before it, as a *value record* of control words. Each value says what type it has, so a
 * reader needs no prototypes:
 *
 *                           63  56 55    48 47    40 39       24 23            0
 *   CONTROL_VALUE_BYTES     | 16  |          seven bytes of the next value       |
 *   CONTROL_VALUE           | 17  |  type  |    a number, or a string's length   |
 *   CONTROL_VALUES          | 18  |                 |   count   |      tag       |
 *
 * A number is sign-extended from its 48 bits, unless a CONTROL_VALUE_BYTES before it gives its high bits. A string's
 * bytes stand before its length. CONTROL_VALUES closes the record, which is the `count` words before it.
 *
 * A signal handler may record between a record and its event. So a record belongs to the next event whose kind and
 * function are its tag, and the newest record goes first. Words that were never closed mean nothing. */
#pragma once

#include <stdint.h>

/* These go on from enum control_type. */
enum value_control_type {
    CONTROL_VALUE_BYTES = 16,
    CONTROL_VALUE,
    CONTROL_VALUES,
};

/* The stream stores these values. */
enum value_type {
    VALUE_UNKNOWN,
    VALUE_SIGNED,
    VALUE_UNSIGNED,
    VALUE_HEX,
    VALUE_OCTAL,
    VALUE_POINTER, /* also a string that could not be read */
    VALUE_CHARACTER,
    VALUE_BOOLEAN,
    VALUE_FLOAT, /* the bits of one */
    VALUE_DOUBLE,
    VALUE_STRING,
    VALUE_CUT_STRING,   /* it goes on, or runs into memory that cannot be read */
    VALUE_AGGREGATE,    /* a structure or union, whose contents are not recorded */
    VALUE_MORE,         /* stands for further arguments that are not recorded */
    VALUE_ERRNO,        /* follows a result that means failure */
    VALUE_ERRNO_BEFORE, /* follows the arguments of a function that is not known to set errno */
    VALUE_ERRNO_AFTER,  /* follows its result, and applies only if it differs from VALUE_ERRNO_BEFORE */
    VALUE_REGISTER,     /* what an import without a prototype left in %rax, which may or may not be a result */
};

enum {
    VALUE_WORD_BYTES = 7,
    VALUE_NUMBER_BITS = 48,
    VALUES_TAG_BITS = 24,
    MAX_STRING_BYTES = 256,
};

static inline uint64_t value_control_word(enum value_control_type type, uint64_t contents)
{
    return (uint64_t)type << 8 * VALUE_WORD_BYTES | contents % (UINT64_C(1) << 8 * VALUE_WORD_BYTES);
}

/* The number that the low bits of a CONTROL_VALUE stand for, if no word gives its high bits. */
static inline uint64_t widen_value(uint64_t word)
{
    return (uint64_t)((int64_t)(word << (64 - VALUE_NUMBER_BITS)) >> (64 - VALUE_NUMBER_BITS));
}
