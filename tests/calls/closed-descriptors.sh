#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

build_traced gcc "$here/hardships.c"
trace close leave-folder fork
expect_counts work=80000

# With no descriptor to be had, events are counted as lost; and recording goes on once there is one.
trace no-descriptors descriptors 2>err
expect_equal "$(grep -c 'cannot record' err)" 1
report_holds '.lost > 30000 and calls_of("work") > 37000 and (2 * calls_of("work") + .lost - 120000 | fabs) < 10'
