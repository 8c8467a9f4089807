#!/usr/bin/env bash
# A process that hides its /proc files has gained no privilege, so it records, or says why it cannot.
. "$(dirname "$0")/../lib/users.sh"

gcc -O2 "$here/undumpable.c" -o host
gcc -O2 -fPIC -shared "$programs/plugin.c" -o plugin.so
graft instrument counts plugin.so -o counting.so
printf '6.4\n%s\n' "$(uname -r)" | sort -CV || skip "before Linux 6.4, it looks just like a privileged process"

expect_equal "$(as_user ./graft record counts --in plugin.so -- ./host ./plugin.so 2>&1)" 1
expect_equal "$(figure graft.data plugin_number calls)" 1
as_user ./host ./counting.so 2>&1 | has 'environ cannot be read; the program runs on'
