/* Turns allocator events, and the markers that say where data lies, into groups of records. */
#include "recording/memory/data_records.h"

#include "recording/memory/data_format.h"

static void put_group(struct trace_decoder *decoder, uint8_t event, const struct memory_module *module, uint32_t place,
                      const uint64_t *values, uint16_t count)
{
    struct trace_record *records = add_records(decoder->output, 1 + (size_t)count);
    records[0] = (struct trace_record){(uintptr_t)module, place, count, RECORD_DATA, event};
    for (size_t i = 0; i < count; i++)
        records[1 + i] = (struct trace_record){values[i], .type = RECORD_DATA};
}

/* Finds the instruction that has just passed control on. Returns NULL if the last run ended in no call or jump. */
static const struct memory_module *find_caller(const struct trace_decoder *decoder, uint32_t *place)
{
    const struct placed_module *placed =
        module_of_run(decoder->thread->process, decoder->module_count, decoder->previous_number);
    if (!placed)
        return NULL;
    const struct traced_code *code = &placed->module->code;
    const struct trace_run *run = &code->runs[decoder->previous_number - code->first_number];
    const struct trace_step *fetch = run->step_count ? &code->steps[run->first_step + run->last_fetch] : NULL;
    if (!fetch || fetch->flow == FETCH_PLAIN || fetch->flow >= FETCH_RETURN)
        return NULL;
    *place = (uint32_t)fetch->displacement;
    return placed->module;
}

void put_allocator_event(struct trace_decoder *decoder, const struct trace_run *run, uint32_t value_count)
{
    if (!decoder->output->sink.wants_data)
        return;
    uint32_t place = run->target;
    const struct memory_module *module =
        point_of_event(run->event) == POINT_ENTRY ? find_caller(decoder, &place) : decoder->module;
    put_group(decoder, run->event, module, place, &decoder->terms[TERM_FIRST_VALUE], (uint16_t)value_count);
}

void put_data_notices(struct trace_decoder *decoder, uint32_t marker, size_t known_modules, uint64_t known_fs_base)
{
    const uint64_t *values = &decoder->terms[TERM_FIRST_VALUE];
    if (!decoder->output->sink.wants_data)
        return;
    for (size_t i = known_modules; i < decoder->module_count; i++) {
        const struct placed_module *placed = &decoder->thread->process->modules.items[i];
        put_group(decoder, NOTICE_MODULE, placed->module, 0, (uint64_t[]){i, placed->start}, 2);
    }
    if (decoder->terms[TERM_FS] != known_fs_base)
        put_group(decoder, NOTICE_FS_BASE, NULL, 0, &decoder->terms[TERM_FS], 1);
    if (marker == MARKER_STACK_RANGE)
        put_group(decoder, NOTICE_STACK, NULL, 0, values, 2);
    if (marker == MARKER_STORED_POINTER)
        put_group(decoder, NOTICE_STORED_POINTER, NULL, 0, values, 1);
}
