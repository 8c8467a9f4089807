/* Tells addresses from numbers that merely equal one. Relocations and RIP-relative operands leave no doubt, but offsets
 * do, and so do constants in a file at a fixed address. A large program has thousands that lead into its code.
 *
 * Three such numbers in four hit the middle of an instruction, which no address does. So those misses say how many
 * numbers of a kind the file has, and a hit counts if it is too unlikely to be chance among that many. In a file with
 * few misses, every hit counts. Private to this folder. */
#pragma once

#include "program/program.h"

/* How unlikely it is that a number leads to `address` by chance, in bits. It is negative for a miss, and zero where no
 * function is known. The values for the numbers of one table add up. */
int32_t chance_bits(const struct program *program, uint64_t address);

bool is_beyond_chance(int32_t bits, size_t misses);

/* Masks, sizes and short texts are so common that they are never taken for addresses on their own. */
bool looks_like_plain_number(uint64_t number);
