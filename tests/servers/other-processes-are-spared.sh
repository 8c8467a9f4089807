#!/usr/bin/env bash
# Graft inherits children from the shell that execs it. Neither they nor their orphans are the server's.
. "$(dirname "$0")/../lib/servers.sh"

cat >start <<'END'
sleep 100 &
echo $! >spared
(
    until [ -e socket ]; do sleep 0.01; done
    sleep 100 &
    echo $! >>spared
) &
exec ./graft record counts --ready '[ $(wc -l <spared) = 2 ]' --load 'sleep 0.1' -- ./server daemon
END
sh start
expect_all_ended
while read -r process; do
    [[ -e /proc/$process/exe ]]
    kill "$process"
done <spared
