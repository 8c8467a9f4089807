/* Turns each place of a sample set into the functions that it stands for, and its nodes into those of a call tree. */
#include "report/sample_tree.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "report/names.h"

#include <string.h>
#include <xxhash.h>

#define MAX_WEIGHT 0x1p40 /* of a node, so that sums cannot overflow */

/* The addresses of the functions that only stand for code. Those of the states follow. */
enum {
    UNKNOWN_ADDRESS,
    CUT_ADDRESS,
};

struct sample_adder {
    struct call_tree *tree;
    const struct sample_set *samples;
    index_vector functions; /* those of each place in turn, the outermost first */
    index_vector firsts;    /* by place: where its functions start; one more ends the last */
    double scale;
    double owed[SAMPLE_STATES]; /* the fractions that rounding has left, so that the sums stay right */
};

/* Finds or adds an inlined function, or one line of a function. Texts are copied. */
static uint32_t source_function(struct call_tree *tree, struct tree_function function)
{
    const uint64_t numbers[] = {function.address, function.module, function.line, function.is_inlined};
    uint64_t key = XXH3_64bits_withSeed(function.name, strlen(function.name), XXH3_64bits(numbers, sizeof numbers));
    key = function.file ? XXH3_64bits_withSeed(function.file, strlen(function.file), key) : key;
    uint64_t *known = map_at(&tree->function_numbers, key >> 2 | UINT64_C(1) << 63); /* no other key has that bit */
    if (!*known) {
        function.name = text_copy(function.name);
        function.file = function.file ? text_copy(function.file) : NULL;
        vector_push(&tree->functions, function);
        *known = tree->functions.count;
    }
    return (uint32_t)*known - 1;
}

/* Appends the functions of an address in `holder`, given its source frames, the innermost first. */
static void add_source_frames(struct sample_adder *adder, uint32_t holder, const source_frame_vector *frames)
{
    struct call_tree *tree = adder->tree;
    for (size_t i = frames->count; i-- > 0;) {
        const struct source_frame *frame = &frames->items[i];
        struct tree_function function = tree->functions.items[holder];
        bool is_inlined = i + 1 < frames->count;
        char *name = is_inlined ? readable_name(frame->function ? frame->function : "[inlined]", 0) : NULL;
        if (is_inlined)
            function = (struct tree_function){.module = function.module, .name = name, .is_inlined = true};
        if (tree->keeps_lines && frame->file) {
            function.file = (char *)frame->file;
            function.line = frame->line;
        }
        vector_push(&adder->functions, is_inlined || function.file ? source_function(tree, function) : holder);
        free(name);
    }
}

static void add_place(struct sample_adder *adder, const struct sampled_place *place)
{
    struct call_tree *tree = adder->tree;
    if (place->file >= PLACE_OF_CUT) {
        bool is_cut = place->file == PLACE_OF_CUT;
        uint32_t function = is_cut ? call_tree_function(tree, NO_INDEX, CUT_ADDRESS, "[cut stack]")
                                   : call_tree_function(tree, NO_INDEX, UNKNOWN_ADDRESS, "[unknown]");
        tree->functions.items[function].is_cut = is_cut;
        vector_push(&adder->functions, function);
        return;
    }
    const struct sampled_file *file = &adder->samples->files.items[place->file];
    uint32_t module = call_tree_module(tree, file->path, &file->id);
    uint64_t start = place->function;
    if (!place->name || !*place->name) /* a debug file may show that this is a part of a function, as of clone3 */
        start = source_map_function_start(namer_build(&tree->namer, file->path, &file->id), start);
    uint32_t holder = call_tree_function(tree, module, start, place->name);
    source_frame_vector frames = {0};
    if (file->id.size) /* without an ID, nothing shows that the file is still the one that was sampled */
        dwarf_index_find(source_map_index(namer_build(&tree->namer, file->path, &file->id)), place->address, &frames);
    if (frames.count)
        add_source_frames(adder, holder, &frames);
    else
        vector_push(&adder->functions, holder);
    vector_deinit(&frames);
}

uint32_t call_tree_state_node(struct call_tree *tree, uint32_t node, enum sample_state state)
{
    if (state == SAMPLE_RUNNING)
        return node;
    const char *name = state == SAMPLE_WAITING ? "[waiting]" : "[runnable]";
    uint32_t function = call_tree_function(tree, NO_INDEX, (uint64_t)CUT_ADDRESS + state, name);
    tree->functions.items[function].state = state;
    return call_tree_child(tree, node, function);
}

/* Adds the samples that ended in a node of the set to `number`, the tree's node for it. Returns their weight. */
static uint64_t add_counts(struct sample_adder *adder, const struct sampled_node *node, uint32_t number)
{
    uint64_t sum = 0;
    for (enum sample_state state = 0; state < SAMPLE_STATES; state++) {
        if (!node->counts[state])
            continue;
        double owed = adder->owed[state] + adder->scale * (double)node->counts[state];
        owed = owed < MAX_WEIGHT ? owed : MAX_WEIGHT;
        uint64_t count = (uint64_t)owed;
        uint32_t leaf = call_tree_state_node(adder->tree, number, state);
        adder->owed[state] = owed - (double)count;
        adder->tree->nodes.items[leaf].self += count;
        sum += count;
    }
    return sum;
}

/* For each node, whether a sample ended there or below. A root always counts as used. The caller frees the array. */
static bool *find_used_nodes(const struct sample_set *samples)
{
    bool *is_used = allocate(samples->nodes.count, sizeof *is_used);
    for (size_t i = samples->nodes.count; i-- > 0;) {
        const struct sampled_node *node = &samples->nodes.items[i];
        for (size_t state = 0; state < SAMPLE_STATES; state++)
            is_used[i] |= node->counts[state] || node->parent == NO_INDEX;
        if (node->parent != NO_INDEX)
            is_used[node->parent] |= is_used[i];
    }
    return is_used;
}

static void add_nodes(struct sample_adder *adder, uint32_t *numbers)
{
    const struct sample_set *samples = adder->samples;
    struct call_tree *tree = adder->tree;
    bool *is_cut = allocate(samples->nodes.count, sizeof *is_cut);
    bool *is_used = find_used_nodes(samples);
    for (size_t i = 0; i < samples->nodes.count; i++) {
        const struct sampled_node *node = &samples->nodes.items[i];
        const struct sampled_thread *thread = &samples->threads.items[node->thread];
        if (node->parent == NO_INDEX) {
            numbers[i] = call_tree_root(
                tree, (struct tree_thread){samples->host, thread->name, thread->process, thread->thread, thread->rank});
        } else if (is_used[i]) {
            numbers[i] = numbers[node->parent];
            for (uint32_t j = adder->firsts.items[node->place]; j < adder->firsts.items[node->place + 1]; j++)
                numbers[i] = call_tree_child(tree, numbers[i], adder->functions.items[j]);
            is_cut[i] = is_cut[node->parent] || samples->places.items[node->place].file == PLACE_OF_CUT;
            uint64_t count = add_counts(adder, node, numbers[i]);
            tree->cut += is_cut[i] ? count : 0;
        }
    }
    free(is_used);
    free(is_cut);
}

/* Counts are scaled to the period of the first set. */
void call_tree_add_samples(struct call_tree *tree, const struct sample_set *samples, uint32_t *numbers)
{
    tree->period = tree->period ? tree->period : samples->period;
    tree->lost += samples->lost;
    tree->lacks_times |= !samples->has_times && samples->nodes.count;
    tree->is_wall |= samples->is_wall;
    struct sample_adder adder = {tree, samples, .owed = {0.5, 0.5, 0.5},
                                 .scale = samples->period ? (double)samples->period / (double)tree->period : 1};
    uint32_t *own_numbers = numbers ? NULL : allocate(samples->nodes.count, sizeof *own_numbers);
    vector_push(&adder.firsts, 0);
    vector_for_each (place, &samples->places) {
        add_place(&adder, place);
        vector_push(&adder.firsts, (uint32_t)adder.functions.count);
    }
    add_nodes(&adder, numbers ? numbers : own_numbers);
    free(own_numbers);
    vector_deinit(&adder.functions);
    vector_deinit(&adder.firsts);
}
