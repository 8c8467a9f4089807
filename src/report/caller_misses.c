/* Names the chains of a caller tracker. A row reads "memcpy <- load (file.c:12) <- main". */
#include "report/caller_misses.h"

#include "base/files/file.h"
#include "base/numbers.h"
#include "report/attribution.h"
#include "report/json.h"
#include "report/names.h"

#include <inttypes.h>
#include <xxhash.h>

static uint64_t key_of_chain(const struct caller_tracker *tracker, uint32_t chain, uint64_t depth, uint64_t key)
{
    for (; chain && depth; chain = tracker->chains.items[chain].caller, depth--)
        key = XXH3_64bits_withSeed(&tracker->chains.items[chain].function, sizeof(uint32_t), key);
    return key;
}

static void print_call(byte_buffer *label, struct step_place call)
{
    const struct traced_line *line = line_of_place(call);
    if (line)
        buffer_print(label, " (%s:%" PRIu32 ")", path_base_name(line->file), line->line);
    else
        buffer_print(label, " (0x%" PRIx64 ")", call.address);
}

/* `call` is the instruction that called the innermost function, or NULL. */
static void describe_chain(const struct caller_tracker *tracker, uint32_t chain, uint64_t depth,
                           const struct step_place *call, struct miss_row *row)
{
    const struct step_place innermost = tracker->functions.items[tracker->chains.items[chain].function];
    byte_buffer label = {0};
    json_t *names = json_array();
    for (uint64_t level = 0; chain && level < depth; chain = tracker->chains.items[chain].caller, level++) {
        const struct step_place *function = &tracker->functions.items[tracker->chains.items[chain].function];
        char *name = readable_name(function->name, function->function);
        buffer_print(&label, "%s%s", level ? " <- " : "", name);
        if (call && level == 1)
            print_call(&label, *call);
        json_array_append_new(names, json_text(name));
        free(name);
    }
    buffer_text(&label, chain ? " <- ..." : "");
    row->label = (char *)label.items;
    row->module = innermost.code->path;
    row->fields = function_json(innermost);
    json_object_set_new(row->fields, "chain", names);
    if (call)
        json_object_set_new(row->fields, "call", instruction_json(*call));
}

struct miss_table misses_by_caller(const struct caller_tracker *tracker, uint64_t depth)
{
    struct miss_table table = {"function <- callers"};
    vector_for_each (misses, &tracker->misses) {
        if (!misses->chain)
            continue; /* only a damaged trace has an access before its first fetch */
        bool has_call = misses->call_step != NO_INDEX && depth > 1;
        struct step_place call =
            has_call ? place_of_step(tracker->recording, misses->call_step) : (struct step_place){0};
        uint64_t key = key_of_chain(tracker, misses->chain, depth, has_call ? source_key(call) : 0);
        struct miss_row *row = miss_table_add(&table, key, &misses->counts);
        if (!row->label)
            describe_chain(tracker, misses->chain, depth, has_call ? &call : NULL, row);
    }
    miss_table_sort(&table);
    return table;
}
