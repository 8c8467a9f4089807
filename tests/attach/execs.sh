#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

# With fixed addresses, the new program's code lies where the patches were.
start_changing_subject -no-pie -fno-PIE
attach calls --min-instructions 0
tell work
expect_equal "$(ask exec)" "$subject"
tell work
detach
expect_restored "$subject"
expect_equal "$(figure graft.data own_step calls)" 100

# An exec at any moment may make Graft give up, but it may neither hang nor do harm.
echo restless >&7
attached=0
for _ in {1..40}; do
    status=0
    timeout -s KILL 60 "$build/graft" record counts --in changes --pid "$subject" --duration 0.001 2>graft.err ||
        status=$?
    ((status == 0 || status == 125)) || fail "status $status"
    not grep -E 'does not stop|has ended' graft.err
    attached=$((attached + (status == 0)))
done
expect_true "$attached > 0"
touch enough
expect_equal "$(answer)" "$subject"
tell work
end_subject
