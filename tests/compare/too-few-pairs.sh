#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

cp "$(type -P echo)" .
graft compare echo echo --pairs 5 -- ./echo >out
has 'too few pairs' out
not grep '95%' out
graft compare echo echo --pairs 6 -- ./echo >out
has '95% interval' out
not grep 'too few' out
graft compare echo echo --pairs 1 --json -- ./echo |
    jq -e '(.has_interval | not) and ([.speedup_low, .speedup_high, .cpu_speedup | type] | unique) == ["number"]'
