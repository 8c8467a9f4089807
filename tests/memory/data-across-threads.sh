#!/usr/bin/env bash
# A block's accesses go to its own site when other threads or a forked child use it, and when its address is used again.
. "$(dirname "$0")/../lib/data.sh"

build_data_cases cases -O2

for name in handover phases; do
    by_data --in cases -- ./cases $name
    "check_$name"
    graft simulate --by data --json --in cases -- ./cases $name >data.json
    "check_$name"
done
graft simulate --by data --json --in cases --start-after 10 -- ./cases phases >data.json
check_phases
