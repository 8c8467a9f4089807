/* Computes SHA-256 with Nettle, which uses the processor's SHA instructions and adds little to start-up time. */
#include "base/sha256.h"

#include "base/memory.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_SIZE = 128 * 1024
};

struct sha256 sha256_of(struct span bytes)
{
    struct sha256_ctx context;
    struct sha256 hash;
    sha256_init(&context);
    if (bytes.size)
        sha256_update(&context, bytes.size, bytes.bytes);
    sha256_digest(&context, SHA256_SIZE, hash.bytes);
    return hash;
}

bool sha256_of_file(int descriptor, struct sha256 *hash)
{
    struct sha256_ctx context;
    uint8_t *bytes = allocate(READ_SIZE, 1);
    ssize_t size;
    sha256_init(&context);
    for (off_t offset = 0; (size = pread(descriptor, bytes, READ_SIZE, offset)) > 0; offset += size)
        sha256_update(&context, (size_t)size, bytes);
    sha256_digest(&context, SHA256_SIZE, hash->bytes);
    free(bytes);
    return size == 0;
}

bool sha256_equal(const struct sha256 *a, const struct sha256 *b)
{
    return memcmp(a->bytes, b->bytes, SHA256_SIZE) == 0;
}

struct sha256_text sha256_format(const struct sha256 *hash)
{
    struct sha256_text text = {0};
    base16_encode_update(text.digits, SHA256_SIZE, hash->bytes);
    return text;
}

bool sha256_parse(const char *text, struct sha256 *hash)
{
    const size_t length = 2 * (size_t)SHA256_SIZE;
    struct base16_decode_ctx context;
    size_t size = 0;
    base16_decode_init(&context);
    return strspn(text, "0123456789abcdefABCDEF") == length && !text[length] &&
           base16_decode_update(&context, &size, hash->bytes, length, text);
}
