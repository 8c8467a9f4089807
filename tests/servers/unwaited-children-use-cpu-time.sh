#!/usr/bin/env bash
# The kernel's totals leave out the children of a server that ignores SIGCHLD, but `compare` counts them.
. "$(dirname "$0")/../lib/servers.sh"

perf stat -e task-clock true 2>/dev/null || skip "perf events are forbidden here"
graft optimize server -o other --shuffle 1
cat >start <<'END'
if [ "$GRAFT_SIDE" = old ]; then exec ./server forking; else exec ./server; fi
END
graft compare server other --json --pairs 2 --ready 'test -e socket' --load './server ask 1; rm socket' -- sh start >result
expect_true "$(jq .cpu_speedup result) > 3"
expect_all_ended
