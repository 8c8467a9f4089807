/* Turns each chain of a thread's summary into a node, and each cell into a bucket of that node's histogram. */
#include "report/summary_tree.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "recording/calls/latency.h"
#include "recording/calls/summary.h"

enum {
    ADDRESS_OF_FOLD = 64, /* among the functions that are in no module */
    MOST_CALLERS = 300,   /* more than any chain has */
};

struct summary_reader {
    const struct trace_names *names;
    const struct traced_process *process;
    struct thread_summary summary;
    uint32_t *nodes; /* by the number of a chain; the root is at zero */
    bool has_folds;
};

static const struct summary_chain *chain_at(const struct summary_reader *reader, uint32_t number)
{
    return (const struct summary_chain *)&reader->summary.rows[number - 1];
}

static uint32_t next_entry(const struct summary_reader *reader, uint32_t number)
{
    return number + (reader->summary.rows[number - 1].key < SUMMARY_CELL ? SUMMARY_CHAIN_ROWS : 1);
}

static struct error *add_chain(struct summary_reader *reader, uint32_t number)
{
    struct call_tree *tree = reader->names->tree;
    const struct summary_chain *chain = chain_at(reader, number);
    bool is_fold = chain->head.key == SUMMARY_FOLD;
    uint32_t traced = is_fold ? 0 : function_of_number(reader->names->recording, reader->process, chain->head.key);
    if (traced == NO_INDEX)
        return recording_file_is_damaged();
    uint32_t function = is_fold ? call_tree_function(tree, NO_INDEX, ADDRESS_OF_FOLD, "[folded]")
                                : trace_function_number(reader->names, traced);
    reader->nodes[number] = call_tree_child(tree, reader->nodes[chain->head.owner], function);
    struct tree_node *node = &tree->nodes.items[reader->nodes[number]];
    node->calls += chain->head.calls;
    node->self += chain->self;
    tree->functions.items[function].has_unseen_end |= chain->unseen_ends > 0;
    reader->has_folds |= is_fold;
    if (chain->head.owner && chain_at(reader, chain->head.owner)->head.key == SUMMARY_FOLD)
        tree->left_out.folded += chain->head.calls;
    return NULL;
}

/* A bucket's middle may lie above the longest call, which the chain knows exactly. A folded chain may have the cells of
 * others, and does not. */
static void add_cell(const struct summary_reader *reader, const struct summary_row *cell)
{
    struct latencies *latencies = &reader->names->tree->nodes.items[reader->nodes[cell->owner]].latencies;
    uint64_t longest = max_u64(latencies->longest, chain_at(reader, cell->owner)->longest);
    if (cell->calls)
        latencies_add(latencies, latency_bucket_middle(cell->key - SUMMARY_CELL), cell->calls);
    latencies->longest = longest;
}

static bool lies_in_own_call(const struct summary_reader *reader, const struct summary_chain *chain)
{
    uint32_t caller = chain->head.owner;
    for (uint32_t i = 0; caller && i < MOST_CALLERS; i++, caller = chain_at(reader, caller)->head.owner)
        if (chain_at(reader, caller)->head.key == chain->head.key)
            return true;
    return false;
}

/* Folded calls do not lie below their real callers, so the tree alone would give those too low a total. */
static void correct_totals(const struct summary_reader *reader)
{
    uint64_t *totals = allocate(reader->summary.row_count + 1, sizeof *totals);
    for (uint32_t number = reader->summary.row_count; number; number--) {
        if (!reader->nodes[number])
            continue;
        const struct summary_chain *chain = chain_at(reader, number);
        totals[number] += chain->self;
        totals[chain->head.owner] += totals[number];
        reader->names->tree->nodes.items[reader->nodes[number]].correction +=
            chain->total - (lies_in_own_call(reader, chain) ? 0 : totals[number]);
    }
    free(totals);
}

static struct error *add_table(struct summary_reader *reader, const struct traced_thread_file *thread)
{
    struct tree_thread owner = trace_thread(reader->names->recording, thread);
    owner.cpu_time = reader->summary.cpu_time;
    owner.cpu_span = reader->summary.cpu_span;
    owner.name = thread->header.later_threads ? (char *)"several threads" : owner.name;
    reader->names->tree->left_out.folded_threads += thread->header.later_threads;
    reader->nodes[0] = call_tree_root(reader->names->tree, owner);
    for (uint32_t number = 1; number <= reader->summary.row_count; number = next_entry(reader, number)) {
        const struct summary_row *row = &reader->summary.rows[number - 1];
        if (row->key < SUMMARY_CELL)
            TRY(add_chain(reader, number));
        else
            add_cell(reader, row);
    }
    if (reader->has_folds)
        correct_totals(reader);
    return NULL;
}

struct error *call_tree_add_summary(const struct trace_names *names, const struct traced_thread_file *thread)
{
    struct summary_reader reader = {names, process_of_thread(names->recording, thread)};
    struct span bytes;
    TRY(file_map(thread->path, &bytes));
    struct error *error = thread_summary_read(reader.process, bytes, &reader.summary);
    reader.nodes = allocate(reader.summary.row_count + 1, sizeof *reader.nodes);
    if (!error)
        error = add_table(&reader, thread);
    free(reader.nodes);
    thread_summary_deinit(&reader.summary);
    file_unmap(bytes);
    return error_about(thread->path, error);
}
