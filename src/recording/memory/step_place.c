/* Looks a step up in its module's description. */
#include "recording/memory/step_place.h"

#include <string.h>
#include <xxhash.h>

struct step_place place_of_step(const struct memory_recording *recording, uint32_t step)
{
    struct memory_module *module = module_of_step(recording, step);
    struct step_place place = {&module->code, &module->code.steps[step - module->first_step]};
    while (place.fetch > module->code.steps && place.fetch->type != ACCESS_FETCH)
        place.fetch--;
    place.address = fetch_address(place.code, place.fetch);
    const struct function_range *range = traced_code_function_at(place.code, place.address);
    place.function = range ? range->function : place.address;
    place.name = range ? range->name : "";
    return place;
}

const struct traced_line *line_of_place(struct step_place place)
{
    traced_code_read_lines(place.code);
    const struct traced_line *line = vector_floor(&place.code->lines, place.address);
    return line && line->file ? line : NULL;
}

uint64_t code_key(const struct traced_code *code, uint64_t address)
{
    return XXH3_64bits_withSeed(code->id.bytes, code->id.size, address) >> 1;
}

uint64_t source_key(struct step_place place)
{
    const struct traced_line *line = line_of_place(place);
    return line ? XXH3_64bits_withSeed(line->file, strlen(line->file), line->line) >> 1
                : code_key(place.code, place.address);
}
