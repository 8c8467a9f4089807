#!/usr/bin/env bash
# Graft uses ptrace only where perf events are forbidden.
. "$(dirname "$0")/../lib/sampling.sh"

tracer() { "$1" "$build/graft" record samples -o rec -- grep TracerPid /proc/self/status 2>/dev/null | cut -f 2; }
expect_true "$(tracer ./no-perf-events) > 0"
perf stat -e cpu-clock:u true &>/dev/null || skip "perf events are forbidden here"
expect_equal "$(tracer env)" 0
