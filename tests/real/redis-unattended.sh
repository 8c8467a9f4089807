#!/usr/bin/env bash
# labels: real long
# Redis is trained and sampled with one command each, in the foreground and as a daemon.
. "$(dirname "$0")/../lib/harness.sh"

ln -s "$(command -v redis-check-rdb)" redis-server
server=(./redis-server --port 0 --unixsocket socket --save '' --pidfile pid)
driving=(--ready 'redis-cli -e -s socket ping' --load 'redis-benchmark -s socket -n 20000 -t set,get --csv')

# Redis removes its PID file only when it shuts down in good order.
for daemonize in no yes; do
    fast_graft optimize redis-server -o fast --json "${driving[@]}" -- "${server[@]}" --daemonize $daemonize >summary
    expect_true "$(jq .instructions summary) > 40000 * 1000"
    [[ ! -e pid ]]
    not redis-cli -e -s socket ping
done

fast_graft record samples "${driving[@]}" -- "${server[@]}" --daemonize yes
fast_graft report --json >listing
has processCommand listing
not grep redis-benchmark listing
