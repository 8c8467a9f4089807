/* Adds up the misses of steps by function, by source line and by instruction. */
#include "report/code_misses.h"

#include "base/memory.h"
#include "binary/x86/format.h"
#include "report/attribution.h"
#include "report/json.h"
#include "report/names.h"

#include <inttypes.h>

struct miss_table misses_by_function(const struct machine *machine, const struct memory_recording *recording)
{
    struct miss_table table = {"function"};
    vector_for_each (step, &machine->steps) {
        struct step_place place = place_of_step(recording, step->step);
        struct miss_row *row = miss_table_add(&table, code_key(place.code, place.function), &step->counts);
        if (row->label)
            continue;
        row->label = readable_name(place.name, place.function);
        row->module = place.code->path;
        row->fields = function_json(place);
    }
    miss_table_sort(&table);
    return table;
}

struct miss_table misses_by_line(const struct machine *machine, const struct memory_recording *recording)
{
    struct miss_table table = {"line"};
    vector_for_each (step, &machine->steps) {
        struct step_place place = place_of_step(recording, step->step);
        const struct traced_line *line = line_of_place(place);
        if (!line)
            continue;
        struct miss_row *row = miss_table_add(&table, source_key(place), &step->counts);
        if (row->label)
            continue;
        row->label = text_format("%s:%" PRIu32, line->file, line->line);
        row->module = place.code->path;
        row->fields = json_pack("{so so}", "file", json_text(line->file), "line", json_count(line->line));
    }
    miss_table_sort(&table);
    return table;
}

static void describe_instruction(struct step_place place, struct miss_row *row)
{
    const struct x86_text text = x86_format(place.code->code, place.address, place.address);
    char *name = instruction_name(place);
    row->label = text_format("0x%" PRIx64 "  %s  %s", place.address, name, text.letters);
    row->module = place.code->path;
    row->fields = instruction_json(place);
    json_object_set_new(row->fields, "text", json_text(text.letters));
    free(name);
}

struct miss_table misses_by_instruction(const struct machine *machine, const struct memory_recording *recording,
                                        bool only_without_lines)
{
    struct miss_table table = {"instruction"};
    vector_for_each (step, &machine->steps) {
        struct step_place place = place_of_step(recording, step->step);
        if (only_without_lines && line_of_place(place))
            continue;
        struct miss_row *row = miss_table_add(&table, code_key(place.code, place.address), &step->counts);
        if (!row->label)
            describe_instruction(place, row);
    }
    miss_table_sort(&table);
    return table;
}
