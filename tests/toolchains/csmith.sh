#!/usr/bin/env bash
# labels: real
# Random C programs from fixed seeds. Each prints a checksum of every variable when its argument is 1, and only the last
# otherwise, which serves as training.
. "$(dirname "$0")/../lib/toolchain.sh"

seeds=(1 2)
! is_whole_matrix || seeds=({1..19}) # the program of seed 20 never ends
compilers=(gcc clang)
levels=(-O2 -O0 -O3 -Os -O1)

launch() { limited "$subjects/subject" $(($1 == 8)); }

check_results() { has 'checksum after hashing' "$1"; }

for seed in "${seeds[@]}"; do
    command=("${compilers[seed % 2]}" "${levels[seed % 5]}")
    is_chosen "seed $seed" || continue
    csmith --seed "$seed" >random.c
    "${command[@]}" -w -I/usr/include/csmith random.c -o "$subjects/subject"
    check_program "seed $seed, ${command[*]}"
done
