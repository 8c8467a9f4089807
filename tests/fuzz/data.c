/* Fuzzes what `graft simulate --by data` reads. The input is taken as the description of a module's data, and also as a
 * series of allocator events, notices and accesses by three threads. Each access must be counted exactly once. */
#include "fuzz.h"
#include "report/data_misses.h"

enum {
    MAX_VALUES = 4,
    SOME_MISSES = 1 << LEVEL_L1D,
};

static void check_description(struct span bytes)
{
    struct module_data data;
    struct module_data again;
    byte_buffer written = {0};
    byte_buffer name = {0};
    if (!module_data_read(bytes, &data))
        return;
    for (uint32_t type = 1; type <= data.types.count && type < UINT8_MAX; type++)
        find_field(&data, type, bytes.size, &name);
    module_data_write(&data, &written);
    require(module_data_read(buffer_span(&written, 0), &again), "a description survives writing");
    module_data_deinit(&again);
    module_data_deinit(&data);
    vector_deinit(&written);
    vector_deinit(&name);
}

/* Values are mostly small, so that blocks meet. */
static uint64_t read_value(struct cursor *cursor)
{
    uint8_t small = cursor_u8(cursor);
    return small == UINT8_MAX ? cursor_u64(cursor) : (uint64_t)(small % 32) << small / 32 * 2;
}

/* Fills the batch with one access, one time marker or one group, as the decoder may give them. */
static void read_records(struct cursor *cursor, uint8_t choice, struct memory_module *module, struct trace_batch *batch)
{
    struct trace_record *first = batch->records;
    batch->count = 1;
    if (choice < 2) {
        *first = (struct trace_record){read_value(cursor), cursor_u8(cursor), 8, choice ? ACCESS_STORE : RECORD_TIME};
        return;
    }
    uint8_t event = cursor_u8(cursor);
    *first = (struct trace_record){(uintptr_t)module, cursor_u8(cursor), MAX_VALUES, RECORD_DATA, event};
    while (batch->count <= MAX_VALUES)
        batch->records[batch->count++] = (struct trace_record){read_value(cursor), .type = RECORD_DATA};
}

static void check_tracker(struct span bytes)
{
    static struct trace_batch trace;
    static struct simulated_batch batch = {&trace, .misses = {{.levels = SOME_MISSES}}};
    struct memory_module module = {.code = {.path = "", .data = bytes}};
    struct memory_process processes[] = {{.number = 0}, {.number = 1}};
    const struct memory_thread threads[] = {{.process = processes, .number = 0},
                                            {.process = processes, .number = 1},
                                            {.process = processes + 1, .number = 2}};
    struct data_tracker *tracker = data_tracker_create();
    struct machine_observer observer = data_tracker_observer(tracker);
    uint64_t misses = 0;
    for (struct cursor cursor = cursor_over(bytes); cursor_remaining(&cursor) && !cursor.failed;) {
        uint8_t choice = cursor_u8(&cursor);
        trace.thread = &threads[choice % 3];
        read_records(&cursor, choice / 3 % 4, &module, &trace);
        misses += batch.miss_count = trace.records->type == ACCESS_STORE;
        observer.take(observer.context, &batch);
    }
    json_t *results = json_object();
    add_data_misses_json(results, tracker, &default_machine, SIZE_MAX);
    vector_for_each (owner, &tracker->owners.all)
        misses -= (*owner)->counts.levels[LEVEL_L1D].all;
    require(!misses, "each miss has one owner");
    json_decref(results);
    data_tracker_destroy(tracker);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    check_description((struct span){bytes, size});
    check_tracker((struct span){bytes, size});
    return 0;
}
