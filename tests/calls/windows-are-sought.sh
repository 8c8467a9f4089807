#!/usr/bin/env bash
# A window is reached through a checkpoint, which gives the stack frames that are open there.
. "$(dirname "$0")/../lib/tracing.sh"

gcc -O2 -pthread "$here/long_runs.c" -o subject
for option in --min-instructions=0 --within=.; do
    retrace $option
    trace serve 3000
    graft export --to chrome -o whole.json

    # Windows of one nanosecond, just after some events, and the stacks that reading from the start finds there.
    python3 - $option >expected <<'PYTHON'
import json, sys
longest = 300 if sys.argv[1] == "--within=." else 1e12  # there, a flush is a pause, in which a window is empty
steps = [event for event in json.load(open("whole.json"))["traceEvents"] if event["ph"] in "BE"]
stack = []
for i, (step, later) in enumerate(zip(steps, steps[1:])):
    stack = stack + [step["name"]] if step["ph"] == "B" else stack[:-1]
    time = round(step["ts"] * 1000)
    if i % 8192 == 8191 or i % 9973 == 0 and i:
        if 2 < round(later["ts"] * 1000) - time < longest:
            print(time + 1, ";".join(stack))
PYTHON
    (($(wc -l <expected) > 10)) || fail "too few windows"
    while read -r time stack; do
        fast_graft export --to folded --from "${time}ns" --until "$((time + 1))ns" -o window 2>/dev/null
        expect_equal "$(<window)" "$stack 1"
    done <expected

    # Damage before the window goes unseen.
    overwrite graft.data/*.calls 140007 '\x0f'
    expect_error 1 damaged graft report
    read -r time stack < <(tail -n 1 expected)
    report_holds 'calls_of("serve") == 1' --from "${time}ns"
    graft view --from "${time}ns" | has ' main \{ \(clipped\)$'
    graft view --from "${time}ns" --slowest 1 --function '^serve$' | has '^#1: .* called from main'
done
