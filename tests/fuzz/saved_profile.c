/* Fuzzes the reader of saved profiles, and the matching of what it read to a small program. Mutations would never get
 * past the checksum, so the target puts that right first. */
#include "fuzz.h"
#include "rewrite/profile/saved/stale.h"

#include <string.h>
#include <xxhash.h>

enum {
    CHECKSUM_OFFSET = 16,
    HEADER_SIZE = 24,
};

static void match(const struct saved_profile *saved)
{
    static struct image image;
    static struct program program;
    if (!program.image)
        require(succeeds(image_open("build/fuzz/seeds/pie", &image)) && succeeds(program_load(&image, &program)),
                "the seed program opens");
    struct profile profile = {0};
    double share = profile_add_stale(&profile, saved, &program);
    require(share >= 0 && share <= 1, "the matched share is a share");
    vector_for_each (range, &profile.ranges)
        require(program_fragment_at(&program, range->address), "what ran is code");
    profile_deinit(&profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    byte_buffer file = {0};
    buffer_append(&file, bytes, size);
    if (size >= HEADER_SIZE) {
        uint64_t checksum = XXH3_64bits(bytes + HEADER_SIZE, size - HEADER_SIZE);
        memcpy(file.items + CHECKSUM_OFFSET, &checksum, sizeof checksum);
    }
    struct saved_profile saved;
    if (succeeds(saved_profile_decode(buffer_span(&file, 0), &saved)))
        match(&saved);
    saved_profile_deinit(&saved);
    vector_deinit(&file);
    return 0;
}
