#!/usr/bin/env bash
# A function whose tail call is the last that its thread does lasts as long as the thread, and reports say that this is
# an estimate. A busy machine may keep Graft from looking for a while, so the bounds are wide.
. "$(dirname "$0")/../lib/tracing.sh"

gcc -O2 -pthread "$here/ends_in_tail_calls.c" -o subject
for name in sleeper main; do
    objdump --disassemble=$name subject | has 'jmp .*usleep'
done

for option in --min-instructions=0 --summary --within=.; do
    graft record calls "$option" --imports --function-restrict '^(main|run|hasty|sleeper|usleep)$' -- ./subject
    report_holds '.functions | INDEX(.name) | .sleeper.total_ns > 1e8 and .main.total_ns - .run.total_ns > 1e8
        and .usleep.total_ns > 2e8 and .hasty.total_ns + .sleeper.total_ns < .run.total_ns'
    report_holds '[.functions[] | select(.end_unseen).name] | sort == ["hasty", "main", "sleeper", "usleep"]'
done
graft report | has 'sleeper \(end unseen\)'
graft view | has '\} sleeper \(end unseen\)'

# A tail call to exec ends with its program, even if the next one's code lies at the same address.
gcc -O2 -pthread -no-pie "$here/ends_in_tail_calls.c" -o first
graft record calls --function-restrict '^main$' -- ./first ./first
report_holds '.functions[0] | .calls == 2 and .total_ns < 1.7 * .max_ns'
