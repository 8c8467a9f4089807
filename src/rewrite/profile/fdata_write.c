/* Writes profiles as .fdata, naming each place as BOLT would: by a function and an offset in it. */
#include "rewrite/profile/bolt_names.h"
#include "rewrite/profile/fdata.h"

#include <inttypes.h>

struct fdata_writer {
    const struct program *program;
    struct bolt_names names;
    byte_buffer *output;
};

static void put_name(byte_buffer *output, const char *name)
{
    for (; *name; name++) {
        if (*name == ' ' || *name == '\t' || *name == '\\')
            buffer_u8(output, '\\');
        buffer_u8(output, (uint8_t)(*name == '\n' || *name == '\r' ? '?' : *name));
    }
}

/* Writes a location's kind, name and offset. BOLT takes each fragment for a function of its own. */
static void put_location(const struct fdata_writer *writer, uint64_t address)
{
    const struct fragment *fragment = program_fragment_at(writer->program, address);
    if (!fragment || fragment->stay_reason == STAY_PLT_STUB) {
        buffer_print(writer->output, "0 [unknown] 0 ");
        return;
    }
    const struct bolt_name *name = bolt_name_at(&writer->names, fragment->start);
    buffer_print(writer->output, "1 ");
    if (name)
        put_name(writer->output, name->name);
    else
        buffer_print(writer->output, BOLT_NAMELESS "%" PRIx64, fragment->start);
    buffer_print(writer->output, " %" PRIx64 " ", address - fragment->start);
}

/* Whether to list the transfer. One that falls through is listed only where BOLT's block ends too. */
static bool ends_block_for_bolt(const struct program *program, uint64_t instruction, const struct transfer *transfer)
{
    struct x86_outline outline;
    return transfer->kind != TRANSFER_FALL ||
           (program_marks(program, transfer->to) & (MARK_JUMPED_TO | MARK_ENTERED | MARK_SUSPECT)) ||
           (x86_decode_outline(program_code_at(program, instruction), instruction, &outline) &&
            outline.flow == X86_BRANCH);
}

/* If a function was entered more often than the profile's transfers explain, adds the rest as calls from another
 * file. */
static void add_outside_calls(const struct program *program, const struct profile *profile,
                              struct raw_profile *branches)
{
    struct map left = {0};
    vector_for_each (range, &profile->ranges) {
        const struct function *function = program_function_at(program, range->address);
        if (function && function->address == range->address)
            *map_at(&left, range->address) += range->count;
    }
    vector_for_each (transfer, &profile->transfers) {
        uint64_t count;
        if (map_find(&left, final_target(program, transfer), &count))
            *map_at(&left, final_target(program, transfer)) -= min_u64(count, transfer->count);
    }
    map_for_each (bucket, &left)
        raw_profile_add_branch(branches, 0, bucket->key_plus_one - 1, bucket->value);
    map_deinit(&left);
}

void fdata_write_branches(const struct program *program, const struct profile *profile, byte_buffer *output)
{
    struct fdata_writer writer = {program, .output = output};
    struct raw_profile raw;
    raw_profile_init(program->image, &raw);
    bolt_names_init(program->image, &writer.names);
    vector_for_each (transfer, &profile->transfers) {
        uint64_t from = program_instruction_holding(program, transfer->from);
        if (ends_block_for_bolt(program, from, transfer))
            raw_profile_add_branch(&raw, from, final_target(program, transfer), transfer->count);
    }
    add_outside_calls(program, profile, &raw);
    pair_count_vector branches = raw_profile_list(&raw, &raw.branches);
    vector_for_each (branch, &branches) {
        put_location(&writer, branch->from);
        put_location(&writer, branch->to);
        buffer_print(output, "0 %" PRIu64 "\n", branch->count);
    }
    vector_deinit(&branches);
    raw_profile_deinit(&raw);
    bolt_names_deinit(&writer.names);
}

void fdata_write_samples(const struct program *program, const struct raw_profile *raw, byte_buffer *output)
{
    struct fdata_writer writer = {program, .output = output};
    pair_count_vector samples = raw_profile_list(raw, &raw->samples);
    bolt_names_init(program->image, &writer.names);
    buffer_print(output, "no_lbr cpu-clock:\n");
    vector_for_each (sample, &samples) {
        put_location(&writer, sample->from);
        buffer_print(output, "%" PRIu64 "\n", (sample->count + raw->period - 1) / raw->period);
    }
    vector_deinit(&samples);
    bolt_names_deinit(&writer.names);
}
