#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

((EUID == 0)) || skip "needs root"
umask 022
build_traced gcc "$here/hardships.c"

mkdir -m 1777 graft.data
./traced drop-root fork
expect_counts work=60000

# In a folder that only root may write to, the loss is counted, even a child's.
trace close drop-root
report_holds '.lost > 30000'
trace drop-root fork 2>err
has 'it is not writable; the program runs on' err

gcc -O2 -D_GNU_SOURCE "$programs/daemon.c" -o subject
graft record calls --min-instructions 0 -- ./subject "$PWD/daemon.pid"
wait_for test -s daemon.pid
kill -KILL "$(cut -d ' ' -f 1 daemon.pid)"
report_holds '.lost == 1 and calls_of("work") == 111'

# The files of a private program are their owners' alone, and the new user still gets some.
gcc -O2 -D_GNU_SOURCE -pthread "$here/hardships.c" -o subject
chmod 700 subject
rm -r graft.data
mkdir -m 1777 graft.data
graft record calls --min-instructions 0 -- ./subject drop-root fork
expect_counts work=60000
expect_equal "$(find graft.data -name '*.calls' -printf '%m\n' | sort -u)" 600
