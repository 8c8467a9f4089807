/* Fuzzes the .fdata reader. The input is read as a profile of a small program, and counts are then inferred from it. */
#include "rewrite/profile/fdata.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static struct image image;
    static struct program program;
    if (!program.image)
        require(succeeds(image_open("build/fuzz/seeds/pie", &image)) && succeeds(program_load(&image, &program)),
                "the seed program opens");
    struct raw_profile raw;
    raw_profile_init(&image, &raw);
    struct profile profile = {0};
    struct fdata_fit fit;
    if (succeeds(fdata_read((struct span){bytes, size}, &program, &raw, &fit))) {
        profile_add_branches(&profile, &raw, &program);
        profile_add_samples(&profile, &raw, &program);
    }
    vector_for_each (range, &profile.ranges)
        require(program_fragment_at(&program, range->address), "what ran is code");
    profile_deinit(&profile);
    raw_profile_deinit(&raw);
    return 0;
}
