/* Fuzzes the reader of the notes that say where a rewritten file came from. The input is their section. */
#include "binary/elf/provenance.h"
#include "fuzz.h"

#include <string.h>

/* What was read must read the same once it has been written again. */
static void check_round_trip(const struct provenance *provenance)
{
    byte_buffer note = {0};
    struct provenance again;
    provenance_encode(provenance, &note);
    require(succeeds(provenance_decode(buffer_span(&note, 0), &again)), "it reads again");
    require(again.options.count == provenance->options.count && strcmp(again.command, provenance->command) == 0 &&
                strcmp(again.original_sha256, provenance->original_sha256) == 0,
            "it reads the same");
    provenance_deinit(&again);
    vector_deinit(&note);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct provenance provenance;
    if (succeeds(provenance_decode((struct span){bytes, size, 0}, &provenance)) && provenance.version)
        check_round_trip(&provenance);
    provenance_deinit(&provenance);
    return 0;
}
