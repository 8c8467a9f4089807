#include "recording/memory/run_cache.h"

#include "base/memory.h"

#include <string.h>

enum {
    MAX_READY_STEPS = 1 << 17
};

static void forget(struct trace_shortcuts *shortcuts)
{
    if (!shortcuts->table)
        shortcuts->table = reallocate(NULL, 1 << SHORTCUT_BITS, sizeof *shortcuts->table);
    memset(shortcuts->table, 0xff, sizeof *shortcuts->table << SHORTCUT_BITS);
    shortcuts->steps.count = 0;
}

void shortcuts_use_for(struct trace_shortcuts *shortcuts, const void *process, size_t module_count)
{
    if (shortcuts->process != process || shortcuts->module_count != module_count)
        forget(shortcuts);
    shortcuts->process = process;
    shortcuts->module_count = module_count;
    vector_reserve(&shortcuts->steps, MAX_READY_STEPS);
}

void shortcuts_deinit(struct trace_shortcuts *shortcuts)
{
    free(shortcuts->table);
    vector_deinit(&shortcuts->steps);
}

void shortcuts_add(struct trace_shortcuts *shortcuts, uint32_t previous, uint32_t number, struct placed_steps steps,
                   uint64_t previous_end, uint64_t merged_line)
{
    if (shortcuts->steps.count + steps.count > MAX_READY_STEPS)
        forget(shortcuts);
    struct trace_shortcut shortcut = {(uint64_t)previous << 32 | number, (uint32_t)shortcuts->steps.count};
    for (uint32_t i = 0; i < steps.count; i++) {
        const struct trace_step *step = &steps.steps[i];
        bool is_in_module = step->base == TERM_MODULE;
        uint64_t start = (uint64_t)(int64_t)step->displacement + (is_in_module ? steps.module_start : 0);
        uint64_t last = start + step->size - 1;
        bool is_merged =
            step->type == ACCESS_FETCH && ((start ^ (previous_end - 1)) | (last ^ (previous_end - 1))) < merged_line;
        previous_end = step->type == ACCESS_FETCH ? last + 1 : previous_end;
        shortcut.merged_fetches += is_merged;
        shortcut.step_count += !is_merged;
        if (!is_merged)
            vector_push(&shortcuts->steps, (struct ready_step){start, steps.first_number + i, step->size, step->type,
                                                               step->flow, is_in_module ? TERM_ZERO : step->base,
                                                               step->index, step->shift, step->segment});
    }
    shortcuts->table[shortcut_place(previous, number)] = shortcut;
}
