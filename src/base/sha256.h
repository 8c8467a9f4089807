/* SHA-256, for hashes that people check with sha256sum or that must resist forgery. Elsewhere xxHash is faster. */
#pragma once

#include "base/cursor.h"

enum {
    SHA256_SIZE = 32
};

struct sha256 {
    uint8_t bytes[SHA256_SIZE];
};

struct sha256_text {
    char digits[2 * SHA256_SIZE + 1];
};

struct sha256 sha256_of(struct span bytes);

/* Hashes all of an open file, whatever its offset. Returns false, with errno set, if it cannot be read. */
bool sha256_of_file(int descriptor, struct sha256 *hash);

bool sha256_equal(const struct sha256 *a, const struct sha256 *b);

/* Converts to and from the 64 digits that sha256sum prints. Parsing returns false for any other text. */
struct sha256_text sha256_format(const struct sha256 *hash);
bool sha256_parse(const char *text, struct sha256 *hash);
