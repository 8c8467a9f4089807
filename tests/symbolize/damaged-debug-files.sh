#!/usr/bin/env bash
# Whatever is wrong with a debug file, each address gets an answer.
. "$(dirname "$0")/../lib/debug_info.sh"

g++ -O2 -g "$sample" -o program
strip program -o stripped
file_by_build_id program debug
path=debug/$(build_id_path program)
cp "$path" plain
objcopy --compress-debug-sections=zstd plain packed
list_addresses program
export GRAFT_DEBUG_PATH=debug
answers stripped >sound

forms=(packed plain plain)
changed=0
for seed in {2..60..2}; do
    perl -0777 -pe 'BEGIN { srand($seed = shift) } $size = length;
        for $i (1 .. $seed) { substr($_, rand $size, 1) = chr rand 256 }
        $_ = substr($_, 0, rand $size) if $seed % 10 == 0' "$seed" "${forms[seed % 3]}" >"$path"
    answers stripped >answered
    expect_equal "$(grep -ac '^0x0000' answered)" "$(wc -l <addresses)"
    cmp -s answered sound || changed=$((changed + 1))
done
expect_true "$changed > 10"
