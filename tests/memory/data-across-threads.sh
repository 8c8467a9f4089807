#!/usr/bin/env bash
# A block's accesses go to its own site when other threads or a forked child use it, and when its address is used again.
. "$(dirname "$0")/../lib/data.sh"

build_data_cases cases -O2

# Every third block is read half as much as the others, so a mix-up of their owners would show.
check_handover() {
    expect_bytes by_third heap $((1000 * 64)) $((1000 * 64))
    expect_bytes by_others heap $((2000 * 128)) $((2000 * 64))
}

check_phases() {
    for site in first_phase second_phase parent; do expect_bytes "by_$site" heap 8192 4096; done
}

for name in handover phases; do
    by_data -- ./cases $name
    "check_$name"
    by_data --in cases -- ./cases $name
    "check_$name"
    graft simulate --by data --json --in cases -- ./cases $name >data.json
    "check_$name"
done
graft simulate --by data --json --in cases --start-after 10 -- ./cases phases >data.json
check_phases
