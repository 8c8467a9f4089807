/* Merges the steps of a run that use the same registers and lie close together. */
#include "rewrite/probes/page_steps.h"

#include "recording/memory/memory_format.h"

/* Widens `kept` to cover `step` too, and returns whether it could. The result must be no longer than a page, since
 * only then do its two ends tell all pages that it touches. */
static bool try_widen(struct trace_step *kept, const struct trace_step *step)
{
    int64_t kept_end = (int64_t)kept->displacement + kept->size;
    int64_t step_end = (int64_t)step->displacement + step->size;
    int32_t start = kept->displacement < step->displacement ? kept->displacement : step->displacement;
    int64_t size = (kept_end > step_end ? kept_end : step_end) - start;
    bool is_rewritten = kept->type == ACCESS_LOAD && step->type == ACCESS_STORE && size == step->size;
    if ((kept->type != step->type && !is_rewritten) || kept->base != step->base || kept->index != step->index ||
        kept->shift != step->shift || kept->segment != step->segment || size > PAGE_BYTES)
        return false;
    kept->type = step->type;
    kept->displacement = start;
    kept->size = (uint16_t)size;
    return true;
}

void keep_steps_for_pages(struct plan_runtime *runtime)
{
    struct trace_run *runs = (void *)runtime->runs.items;
    struct trace_step *steps = (void *)runtime->steps.items;
    uint32_t count = 0;
    for (uint32_t i = 0; i < runtime->run_count; i++) {
        struct trace_run *run = &runs[i];
        uint32_t first = count;
        for (uint32_t next = run->first_step; next < run->first_step + run->step_count; next++) {
            bool is_covered = !steps[next].size;
            for (uint32_t kept = first; !is_covered && kept < count; kept++)
                is_covered = try_widen(&steps[kept], &steps[next]);
            if (!is_covered)
                steps[count++] = steps[next];
        }
        run->first_step = first;
        run->step_count = (uint8_t)(count - first);
    }
    runtime->steps.count = count * sizeof *steps;
}
