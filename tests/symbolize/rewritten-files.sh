#!/usr/bin/env bash
# An address in Graft's output gets the original's function and line.
. "$(dirname "$0")/../lib/debug_info.sh"

g++ -O2 -g "$sample" -o program
strip program -o stripped
file_by_build_id program debug
calls() { objdump -d "$1" | awk '/call.*<(printf|rand)@plt>/ { print $1 }' | tr -d : | sort; }
calls program >old
graft symbolize -e program -fip <old | sort >expected
has 'inlined by' expected

for input in program stripped; do
    graft optimize $input -o shuffled --shuffle 1
    calls shuffled | comm -13 old - >new
    [[ $input == program ]] || export GRAFT_DEBUG_PATH=debug
    graft symbolize -e shuffled -fip <new | sort | diff - expected
    graft symbolize -e shuffled -fip <old | sort | diff - expected
done
