/* Scores a hit by the kind of place that it leads to, and by the size of the fragment there. */
#include "rewrite/program/chance.h"

enum {
    SMALL_NUMBER = 1024,
    BITS_OF_MISS = -4,
    BITS_OF_INSTRUCTION = 2,
    BITS_OF_BLOCK_START = 5, /* after a call, a system call, a jump or a return, or at either end of a fragment */
};

/* Most code lies in large functions, so those draw most chance hits. A hit in a small one scores more. */
static int32_t bits_of_size(const struct fragment *fragment)
{
    static const struct {
        uint64_t most_bytes;
        int32_t bits;
    } classes[] = {{64, 5}, {256, 3}, {1024, 1}, {16384, 0}};
    for (size_t i = 0; fragment && i < COUNT_OF(classes); i++)
        if (fragment->end - fragment->start <= classes[i].most_bytes)
            return classes[i].bits;
    return -1;
}

int32_t chance_bits(const struct program *program, uint64_t address)
{
    const struct fragment *before = program_fragment_at(program, address - 1);
    if (before && before->end == address)
        return BITS_OF_BLOCK_START;
    if (!(program_marks(program, address) & MARK_INSTRUCTION))
        return program_fragment_at(program, address) ? BITS_OF_MISS : 0;
    uint64_t previous = program_instruction_holding(program, address - 1);
    struct x86_outline outline;
    bool runs_on = before && x86_decode_outline(program_code_at(program, previous), previous, &outline) &&
                   (outline.flow == X86_NEXT || outline.flow == X86_BRANCH);
    return (runs_on ? BITS_OF_INSTRUCTION : BITS_OF_BLOCK_START) + bits_of_size(program_fragment_at(program, address));
}

bool is_beyond_chance(int32_t bits, size_t misses)
{
    return bits > 0 && (bits >= 32 || misses <= UINT64_C(2) << bits);
}

bool looks_like_plain_number(uint64_t number)
{
    bool is_text = true;
    for (uint64_t rest = number; rest; rest >>= 8)
        is_text &= in_range(rest & 0xff, ' ', 0x7f - ' ');
    return is_text || (number + 1) % PAGE_BYTES <= 1;
}

bool may_be_two_small_numbers(uint64_t value)
{
    return (uint16_t)(value + SMALL_NUMBER) < 2 * SMALL_NUMBER;
}
