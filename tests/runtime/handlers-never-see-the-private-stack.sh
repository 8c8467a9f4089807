#!/usr/bin/env bash
# With --stacks each call of `work` takes the slow path, and under `memory` each system call does.
. "$(dirname "$0")/../lib/harness.sh"

gcc -O2 -D_GNU_SOURCE -pthread -static "$here/demanding_handlers.c" -o subject
expect_true "$(./subject) >= 300"
selection=(--function-restrict '^(work|on_timer|run|_*getppid)$')

graft instrument calls subject -o traced --min-instructions 0 --stacks '^work$' "${selection[@]}" >/dev/null
graft instrument memory subject -o logged "${selection[@]}" >/dev/null
for program in traced logged; do
    expect_true "$(GRAFT_OUTPUT=$program.data timeout -s KILL 60 ./$program) >= 300"
    fast_graft report $program.data --json | jq -e '.lost == 0 and any(.functions[]; .name == "on_timer")' >/dev/null
done
