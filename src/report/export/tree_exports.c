/* Writes a call tree as folded stacks, and as pprof's profile.proto. Both formats spell out every stack, so a deep
 * recursion makes them far larger than the tree. They are therefore written as they are made. */
#include "report/export/tree_exports.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "report/export/gzip.h"
#include "report/export/protobuf.h"
#include "report/names.h"

#include <inttypes.h>

/* Appends a function's name to a folded stack. Semicolons separate stack frames, so those in the name become colons. */
static void append_frame(byte_buffer *line, const char *name)
{
    char *text = printable(name);
    for (char *semicolon = text; (semicolon = strchr(semicolon, ';'));)
        *semicolon = ':';
    buffer_append(line, text, strlen(text));
    free(text);
}

void export_folded(struct call_tree *tree, FILE *stream)
{
    byte_buffer line = {0};
    address_vector lengths = {0}; /* the line's length before each stack frame on the current path */
    uint32_t depth = 0;
    call_tree_group(tree, GROUP_ALL);
    for (uint32_t index = 0; tree->nodes.count && (index = call_tree_next(tree, 0, index, &depth)) != NO_INDEX;) {
        const struct tree_node *node = &tree->nodes.items[index];
        while (lengths.count && lengths.count >= depth)
            line.count = lengths.items[--lengths.count];
        vector_push(&lengths, line.count);
        if (depth > 1)
            buffer_u8(&line, ';');
        append_frame(&line, tree->functions.items[node->function].name);
        if (node->self) {
            fwrite(line.items, 1, line.count, stream);
            fprintf(stream, " %" PRIu64 "\n", node->self);
        }
    }
    vector_deinit(&lengths);
    vector_deinit(&line);
}

/* The field numbers of profile.proto, named MESSAGE_FIELD. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    ANY_ID = 1,
    VALUE_TYPE_NAME = 1,
    VALUE_TYPE_UNIT = 2,
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES = 2,
    SAMPLE_LABEL = 3,
    LABEL_KEY = 1,
    LABEL_NUMBER = 3,
    LABEL_UNIT = 4,
    MAPPING_LIMIT = 3,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID = 6,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_FILES = 8,
    MAPPING_HAS_LINES = 9,
    MAPPING_HAS_INLINE_FRAMES = 10,
    LOCATION_MAPPING = 2,
    LOCATION_ADDRESS = 3,
    LOCATION_LINE = 4,
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
};

struct pprof_writer {
    const struct call_tree *tree;
    FILE *stream;
    byte_buffer profile; /* what has not yet gone to the stream */
    byte_buffer message;
    byte_buffer inner;
    uint64_t strings;
    uint32_t *locations; /* by node: the ID of its location */
};

static uint64_t add_string(struct pprof_writer *writer, const char *text)
{
    char *valid = printable(text);
    protobuf_text(&writer->profile, PROFILE_STRING, valid);
    free(valid);
    return writer->strings++;
}

static void put_value_type(struct pprof_writer *writer, uint32_t field, const char *name, const char *unit)
{
    protobuf_number(&writer->message, VALUE_TYPE_NAME, add_string(writer, name));
    protobuf_number(&writer->message, VALUE_TYPE_UNIT, add_string(writer, unit));
    protobuf_nested(&writer->profile, field, &writer->message);
}

static void put_mappings(struct pprof_writer *writer)
{
    for (size_t i = 0; i < writer->tree->modules.count; i++) {
        const struct tree_module *module = &writer->tree->modules.items[i];
        protobuf_number(&writer->message, ANY_ID, i + 1);
        protobuf_number(&writer->message, MAPPING_LIMIT, INT64_MAX);
        protobuf_number(&writer->message, MAPPING_FILE, add_string(writer, module->path));
        protobuf_number(&writer->message, MAPPING_BUILD_ID, add_string(writer, build_id_format(&module->id).digits));
        protobuf_number(&writer->message, MAPPING_HAS_FUNCTIONS, true);
        for (uint32_t field = MAPPING_HAS_FILES; writer->tree->keeps_lines && field <= MAPPING_HAS_INLINE_FRAMES;
             field++)
            protobuf_number(&writer->message, field, true);
        protobuf_nested(&writer->profile, PROFILE_MAPPING, &writer->message);
    }
}

static void put_functions(struct pprof_writer *writer)
{
    for (size_t i = 0; i < writer->tree->functions.count; i++) {
        const struct tree_function *function = &writer->tree->functions.items[i];
        protobuf_number(&writer->message, ANY_ID, i + 1);
        protobuf_number(&writer->message, FUNCTION_NAME, add_string(writer, function->name));
        if (function->file)
            protobuf_number(&writer->message, FUNCTION_FILE, add_string(writer, function->file));
        protobuf_nested(&writer->profile, PROFILE_FUNCTION, &writer->message);
    }
}

/* A location has a line for the node, and for each function out to its holder. Its address is that of the holder, since
 * the tree has no finer ones. */
static void put_location(struct pprof_writer *writer, const struct tree_node *node, uint64_t id)
{
    const struct call_tree *tree = writer->tree;
    const struct tree_node *holder = call_tree_holder(tree, node);
    protobuf_number(&writer->message, ANY_ID, id);
    protobuf_number(&writer->message, LOCATION_MAPPING, tree->functions.items[holder->function].module + 1);
    protobuf_number(&writer->message, LOCATION_ADDRESS, tree->functions.items[holder->function].address);
    for (; node >= holder; node = &tree->nodes.items[node->parent]) {
        protobuf_number(&writer->inner, LINE_FUNCTION, node->function + 1);
        if (tree->functions.items[node->function].line)
            protobuf_number(&writer->inner, LINE_NUMBER, tree->functions.items[node->function].line);
        protobuf_nested(&writer->message, LOCATION_LINE, &writer->inner);
    }
    protobuf_nested(&writer->profile, PROFILE_LOCATION, &writer->message);
}

static void put_locations(struct pprof_writer *writer)
{
    const struct call_tree *tree = writer->tree;
    struct map ids = {0}; /* by function, and for an inlined one the location that it lies in */
    for (uint32_t i = 0; i < tree->nodes.count; i++) {
        const struct tree_node *node = &tree->nodes.items[i];
        if (node->parent == NO_INDEX)
            continue;
        uint64_t outer = call_tree_holder(tree, node) == node ? 0 : writer->locations[node->parent];
        uint64_t *id = map_at(&ids, outer << 32 | node->function);
        if (!*id) {
            *id = ids.count;
            put_location(writer, node, *id);
        }
        writer->locations[i] = (uint32_t)*id;
    }
    map_deinit(&ids);
}

static void put_label(struct pprof_writer *writer, uint64_t key, uint32_t number)
{
    protobuf_number(&writer->inner, LABEL_KEY, key);
    protobuf_number(&writer->inner, LABEL_NUMBER, number);
    protobuf_number(&writer->inner, LABEL_UNIT, key); /* without a unit, a zero is dropped */
    protobuf_nested(&writer->message, SAMPLE_LABEL, &writer->inner);
}

/* With --wall there is a time for each state, and last their sum, which pprof shows by default. */
static void put_times(struct pprof_writer *writer, const struct tree_node *node)
{
    const struct call_tree *tree = writer->tree;
    uint64_t time = node->self * (tree->kind == RECORDING_CALLS ? 1 : tree->period);
    for (enum sample_state state = 0; tree->is_wall && tree->period && state < SAMPLE_STATES; state++)
        protobuf_number(&writer->message, SAMPLE_VALUES,
                        state == tree->functions.items[node->function].state ? time : 0);
    if (tree->kind == RECORDING_CALLS || tree->period)
        protobuf_number(&writer->message, SAMPLE_VALUES, time);
}

static void put_samples(struct pprof_writer *writer)
{
    const struct call_tree *tree = writer->tree;
    bool has_calls = tree->kind == RECORDING_CALLS;
    uint64_t process_key = add_string(writer, "process");
    uint64_t thread_key = add_string(writer, "thread");
    uint64_t rank_key = add_string(writer, "rank");
    vector_for_each (node, &tree->nodes) {
        if (node->parent == NO_INDEX || (!node->self && !node->calls))
            continue;
        const struct tree_node *frame = node;
        for (; frame->parent != NO_INDEX; frame = &tree->nodes.items[call_tree_holder(tree, frame)->parent])
            buffer_uleb(&writer->inner, writer->locations[frame - tree->nodes.items]);
        protobuf_nested(&writer->message, SAMPLE_LOCATIONS, &writer->inner);
        protobuf_number(&writer->message, SAMPLE_VALUES, has_calls ? node->calls : node->self);
        put_times(writer, node);
        const struct tree_thread *thread = &tree->threads.items[frame->function];
        put_label(writer, process_key, thread->process);
        put_label(writer, thread_key, thread->thread);
        if (thread->rank != NO_RANK)
            put_label(writer, rank_key, thread->rank);
        protobuf_nested(&writer->profile, PROFILE_SAMPLE, &writer->message);
        if (writer->profile.count >= GZIP_CHUNK_SIZE)
            drain_buffer(&writer->profile, true, writer->stream);
    }
}

/* What pprof calls a tree's count and its time. */
static const struct {
    const char *count;
    const char *time;
} value_names[RECORDING_KINDS] = {
    [RECORDING_SAMPLES] = {"samples", "cpu"},
    [RECORDING_CALLS] = {"calls", "wall"},
};

void export_pprof(struct call_tree *tree, FILE *stream)
{
    static const char *const state_names[SAMPLE_STATES] = {"cpu", "waiting", "runnable"};
    const char *time_name = tree->is_wall ? "wall" : value_names[tree->kind].time;
    struct pprof_writer writer = {tree, stream, .locations = allocate(tree->nodes.count, sizeof *writer.locations)};
    add_string(&writer, "");
    put_value_type(&writer, PROFILE_SAMPLE_TYPE, value_names[tree->kind].count, "count");
    for (size_t state = 0; tree->is_wall && tree->period && state < SAMPLE_STATES; state++)
        put_value_type(&writer, PROFILE_SAMPLE_TYPE, state_names[state], "nanoseconds");
    if (tree->kind == RECORDING_CALLS || tree->period)
        put_value_type(&writer, PROFILE_SAMPLE_TYPE, time_name, "nanoseconds");
    put_value_type(&writer, PROFILE_PERIOD_TYPE, time_name, "nanoseconds");
    protobuf_number(&writer.profile, PROFILE_PERIOD, max_u64(tree->period, 1));
    put_mappings(&writer);
    put_functions(&writer);
    put_locations(&writer);
    put_samples(&writer);
    free(writer.locations);
    drain_buffer(&writer.profile, true, stream);
    vector_deinit(&writer.profile);
    vector_deinit(&writer.message);
    vector_deinit(&writer.inner);
}
