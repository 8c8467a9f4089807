#!/usr/bin/env bash
# A recording that is still being written is neither renamed nor removed.
. "$(dirname "$0")/../lib/harness.sh"

gcc -O2 "$programs/endings.c" -o subject
calls=(calls --min-instructions 0 --in subject)

mkfifo go
graft record "${calls[@]}" -o live -- sh -c './subject return 10; touch waiting; read -r _ <go; ./subject return 200' &
wait_for test -e waiting
expect_error 125 'live: another Graft is recording into it' graft record "${calls[@]}" -o live -- ./subject return 1
graft record "${calls[@]}" -o other -- ./subject return 1
expect_error 1 'another Graft is recording' graft merge other -o live
graft record "${calls[@]}" -o live --append -- ./subject return 3000
echo >go
wait $!
expect_equal "$(figure live work calls)" 3210
not test -e live.old

# The same holds for a process that records with no Graft.
graft instrument calls subject -o traced >/dev/null
GRAFT_OUTPUT=live ./traced wait 1 >ready &
wait_for test -s ready
expect_error 125 "process $! is still recording into it" graft record "${calls[@]}" -o live -- ./subject return 1
kill -KILL $!
wait $! || true
graft record "${calls[@]}" -o live -- ./subject return 1
test -e live.old
