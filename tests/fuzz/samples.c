/* Fuzzes the reader of `samples` recordings, through to the totals and both exports. The input is what follows the
 * common header of a .samples file. */
#include "recording/samples/samples.h"
#include "base/numbers.h"
#include "fuzz.h"
#include "recording/folder.h"
#include "report/call_tree.h"
#include "report/export/tree_exports.h"

#include <string.h>

enum {
    HEADER_SIZE = sizeof(struct file_header) + 2 * sizeof(uint64_t)
};

static void check_tree(struct sample_set *set)
{
    struct call_tree tree = {.kind = RECORDING_SAMPLES, .period = 1000};
    vector_for_each (file, &set->files) { /* so that no installed file is opened */
        file->path[0] = '\0';
        file->id.size = (uint8_t)min_u64(file->id.size, 1);
    }
    call_tree_add_samples(&tree, set);
    call_tree_group(&tree, GROUP_BY_PROCESS);
    function_total_vector totals = call_tree_totals(&tree, NO_INDEX);
    uint64_t sum = 0;
    vector_for_each (row, &totals) {
        require(row->self <= row->total && row->total <= tree.total, "a part is no more than its whole");
        sum += row->self;
    }
    require(sum == tree.total, "each sample is in one function");
    FILE *output = fopen("/dev/null", "w");
    export_pprof(&tree, output);
    export_folded(&tree, output);
    fclose(output);
    vector_deinit(&totals);
    call_tree_deinit(&tree);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct file_header header = file_header_create(SAMPLES_FORMAT, HEADER_SIZE);
    byte_buffer file = {0};
    struct sample_set set;
    buffer_append(&file, &header, sizeof header);
    buffer_append(&file, bytes, size);
    vector_trim(&file); /* so that a read past the end is seen */
    if (succeeds(sample_set_parse(buffer_span(&file, 0), &set)))
        check_tree(&set);
    sample_set_deinit(&set);
    vector_deinit(&file);
    return 0;
}
