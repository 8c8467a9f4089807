#!/usr/bin/env bash
. "$(dirname "$0")/../lib/refusals.sh"

# interrupt_at SIGNAL CALL ARGUMENT...: the signal arrives with Graft's first such system call, so at a known step.
interrupt_at() {
    env --default-signal strace -o trace -e trace="$2" -e inject="$2:signal=$1:when=1" "$build/graft-sanitized" "${@:3}"
}

# Graft writes the new file beside OUT, and gives it its mode just before the rename.
for signal in INT TERM HUP; do
    for call in write fchmod; do
        status=$((128 + $(kill -l "$signal")))
        expect_status "$status" interrupt_at "$signal" "$call" optimize program -o out/old --shuffle 1
        expect_out_untouched
        expect_status "$status" interrupt_at "$signal" "$call" instrument counts program -o out/old
        expect_out_untouched
    done
done

# While it prepares the training, it has a scratch folder to remove too.
TMPDIR=$PWD/out expect_status 130 interrupt_at INT fchmod optimize program -o out/old -- ./program
expect_out_untouched
