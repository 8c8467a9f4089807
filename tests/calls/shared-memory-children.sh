#!/usr/bin/env bash
# These children have their parent's FS base.
. "$(dirname "$0")/../lib/tracing.sh"

build_traced gcc "$here/hardships.c"
trace vfork
report_holds '[.groups[].functions[] | select(.name == "work").calls] | sort == [20000, 40000]' --by thread
expect_paths 'work_rounds ' <<'PATHS'
main;work_rounds 2
work_rounds 1
PATHS
trace clone clone clone
expect_counts work=200000 work_rounds=10
