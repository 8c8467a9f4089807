#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

gcc -O2 "$programs/endings.c" -o subject

# The status and the streams are the command's.
expect_equal "$(graft record counts -- ./subject return 1 2>&1)" "done"
expect_status 7 graft record counts -- ./subject _exit 1
expect_status 137 graft record counts -- ./subject kill 5
expect_recorded graft.data work=5
echo text | graft record counts -- sh -c 'cat; echo message >&2' >out 2>err
expect_equal "$(cat out) $(cat err)" "text message"

# So are the descriptors and the signals.
expect_inherited() {
    "$@" >expected
    graft record counts -- "$@" | diff expected -
}
expect_inherited ls /proc/self/fd
expect_inherited grep -E '^Sig(Blk|Ign)' /proc/self/status

# Neither the command's environment nor its directory decides where the counts go.
GRAFT_OUTPUT=elsewhere graft record counts -o here --in subject -- sh -c "cd / && $PWD/subject return 9"
expect_recorded here work=9
not test -e elsewhere

# Graft's own failures.
echo text >plain
expect_error 125 'no-such-command: no such command' graft record counts -- no-such-command
expect_error 125 'absent: no such file' graft record counts --in absent -- ./subject return 1
expect_error 125 'plain' graft record counts --in plain -- ./subject return 1
expect_error 125 'plain: cannot run it' graft record counts --in subject -- ./plain
expect_error 125 'absent/data: cannot make the folder' graft record counts -o absent/data -- ./subject return 1

graft record counts --in subject -- true 2>&1 | has 'warning: graft.data: nothing was recorded'
