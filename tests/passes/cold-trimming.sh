#!/usr/bin/env bash
# Blocks that never ran are left out of the copies. Another input runs their originals, and then comes back.
. "$(dirname "$0")/../lib/harness.sh"

cold_instructions() { objdump -d -j .graft.text "$1" | grep -c 0xc01d; }

for flags in '-fPIE -pie' '-fno-pie -no-pie'; do
    # shellcheck disable=SC2086
    g++ -O2 $flags "$here/rarely_run.cc" -o subject
    rm -rf graft.data
    graft record counts -- ./subject &>/dev/null
    graft optimize subject --profile graft.data -o with >/dev/null
    graft optimize subject --profile graft.data -o without --disable-pass cold-trimming >/dev/null
    expect_true "$(cold_instructions without) >= 1600"
    not cold_instructions with
    expect_equal "$(./with 2>usual)" "$(./subject 2>/dev/null)"
    expect_equal "$(./with rare 2>callers)" "$(./subject rare 2>/dev/null)"
    expect_equal "$(bytes_at with "$(address_of exits_early)" 1)" e9
done

# At a fixed address, the second return address shows that the loop went on in the copy after the cold block.
read -r _ caller <callers
has " $caller$" usual
expect_true "$((caller)) > $((16#$(objdump -h with | awk '$2 == ".graft.text" { print $4 }')))"
