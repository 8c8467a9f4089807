#!/usr/bin/env bash
# They go on in silence, and the scratch folder goes when the last has ended.
. "$(dirname "$0")/../lib/users.sh"

gcc -O2 "$programs/endings.c" -o subject
mkfifo go
is_clean() { [[ -z $(ls -A "$TMPDIR") ]]; }

# outlive STATUS ENDING ARGUMENT...: the pipe to `cat` shows that nothing keeps Graft's own output open.
outlive() {
    local child='(timeout 60 cat go; ./subject return 1; env true; touch finished) </dev/null >said 2>&1 &'
    rm -f finished
    expect_status "$1" ./graft "${@:3}" -- sh -c "./subject return 1; $child $2" | cat
    not is_clean
    graft inspect subject >/dev/null
    : >go
    wait_for test -e finished
    expect_equal "$(cat said)" "done"
    wait_for is_clean
}

for GRAFT_NO_NAMESPACES in '' 1; do
    export GRAFT_NO_NAMESPACES
    outlive 0 '' record calls --module-restrict subject
    outlive 0 '' optimize subject -o optimized
done
outlive 143 "kill -TERM \$PPID; wait" record calls --module-restrict subject
outlive 137 "kill -KILL \$PPID" record calls --module-restrict subject
