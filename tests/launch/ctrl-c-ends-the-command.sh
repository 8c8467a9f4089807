#!/usr/bin/env bash
# That is how a server is trained: Graft goes on with what was recorded.
. "$(dirname "$0")/../lib/users.sh"

# Types Ctrl-C on the command's terminal, once the subject is ready. Bash makes background jobs ignore it.
on_terminal() {
    rm -f screen
    { wait_for grep -qs ready screen && printf '\003'; } |
        SHELL=/bin/sh env --default-signal=INT script -qefc "exec $*" screen >/dev/null
}

# signal_graft SIGNAL ARGUMENT...: sends the signal to Graft alone.
signal_graft() {
    rm -f out
    env --default-signal=INT ./graft "${@:2}" >out &
    wait_for grep -qs ready out
    kill "-$1" $!
    wait $!
}

without_namespaces true
for case in '-pie' '-pie ./no-namespaces' '-static ./no-namespaces'; do
    read -r flag wrapper <<<"$case"
    gcc -O2 "$flag" "$programs/endings.c" -o subject
    expect_status 130 on_terminal "$wrapper" ./graft record counts -- ./subject wait 1000
    expect_recorded graft.data work=1000 never_reached=0
    on_terminal "$wrapper" ./graft optimize subject -o optimized -- ./subject wait 1000
    expect_moved optimized work
    expect_equal "$(./optimized return 1)" "done"
    rm optimized
done

gcc -O2 "$programs/endings.c" -o subject
signal_graft INT optimize subject -o optimized -- ./subject wait 1
expect_moved optimized work

# SIGTERM ends training as Ctrl-C does.
signal_graft TERM optimize subject -o other -- ./subject wait 1
expect_moved other work

# SIGHUP ends both, and so does Ctrl-C under `compare`, which has nothing to go on with.
expect_status 129 signal_graft HUP optimize subject -o unwritten -- ./subject wait 1
not test -e unwritten
not pgrep -f -x "./subject wait 1" --session 0
expect_status 130 on_terminal ./graft compare subject optimized -- sh -c "'exec ./subject wait 1 >/dev/tty'"
expect_no_leftovers
