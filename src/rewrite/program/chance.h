/* Tells addresses from numbers that merely equal one. Relocations and RIP-relative operands leave no doubt, but offsets
 * do, and so do constants in a file at a fixed address. A large program has thousands that lead into its code.
 *
 * A number that leads to the start of an instruction is a hit, and one that leads into its middle is a miss. Chance
 * gives about three misses for each hit, while a true address never misses. So the misses show how many chance hits the
 * file has, and a hit counts only if it is of a sort that so many would hardly bring. Private to this folder. */
#pragma once

#include "rewrite/program/program.h"

/* How unlikely it is that a number leads to `address` by chance, in bits. It is negative for a miss, and zero where no
 * function is known. The values for the numbers of one table add up. */
int32_t chance_bits(const struct program *program, uint64_t address);

bool is_beyond_chance(int32_t bits, size_t misses);

/* Masks, sizes and short texts are much commoner than other numbers, so their misses are counted apart. */
bool looks_like_plain_number(uint64_t number);
