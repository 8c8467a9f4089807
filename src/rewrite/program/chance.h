/* Tells addresses from numbers that equal one only by chance. Relocations and RIP-relative operands leave no doubt,
 * but offsets do, and so do constants in a file at a fixed address. A large program has thousands that lead into its
 * code.
 *
 * A number that leads to the start of an instruction is a "hit", and one that leads into its middle is a "miss".
 * Chance gives about three misses for each hit, while a true address never misses. So the misses show how many
 * chance hits the file has. A hit is believed only if it is so unlikely that even that many would hardly include one
 * like it. Private to this folder. */
#pragma once

#include "rewrite/program/program.h"

/* Scores how unlikely it is that a number leads to `address` by chance, in bits: each bit halves the probability.
 * The score is negative for a miss, and zero where no function is known. The scores of one table's numbers add up. */
int32_t chance_bits(const struct program *program, uint64_t address);

/* Whether a score of `bits` is enough to believe, among numbers of a kind that had so many `misses`. */
bool is_beyond_chance(int32_t bits, size_t misses);

/* Whether the number looks like a mask, a size or a short text. Those are much commoner than other numbers, so
 * callers count their misses apart. */
bool looks_like_plain_number(uint64_t number);

/* Whether the value may be two neighbours in a table of small 16-bit numbers, as parsers have. In a file at 0x400000
 * many such pairs lead into the code, whereas only one true address in 32 looks like one. */
bool may_be_two_small_numbers(uint64_t value);
