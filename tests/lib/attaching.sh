# shellcheck shell=bash
# Starts a program, attaches Graft to it and detaches again. The program, called the subject, reads commands from one
# pipe and answers on another, as programs/commanded.h describes.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

attaching_graft=("$build/graft-sanitized")

# start_subject COMMAND...: starts the subject, and sets $subject to its process ID.
start_subject() {
    rm -f commands answers
    mkfifo commands answers
    "$@" <commands >answers &
    job=$!
    exec 7>commands 8<answers
    subject=$(answer)
}

# Prints the subject's next line.
answer() {
    local line
    read -r -t 60 -u 8 line || fail "the subject does not answer"
    echo "$line"
}

# ask COMMAND...: sends the subject a command, and prints its answer.
ask() {
    echo "$*" >&7
    answer
}

# tell COMMAND...: sends the subject a command, and expects the answer "ok".
tell() {
    expect_equal "$(ask "$@")" ok
}

end_subject() {
    echo exit >&7
    wait "$job"
}

# maps_of PID: prints the process's mappings. If its first thread has ended, only another thread shows them.
maps_of() {
    local threads=("/proc/$1/task"/*)
    grep . "/proc/$1/maps" || cat "${threads[-1]}/maps"
}

# has_implant PID: tells whether the process holds the code that attaching maps into it. That is the only anonymous
# executable memory in a subject.
has_implant() {
    local maps
    maps=$(maps_of "$1")
    grep -qE ' r-xp 00000000 00:00 0 *$' <<<"$maps"
}

has_no_implant() {
    ! has_implant "$1"
}

is_traced() {
    ! grep -qx $'TracerPid:\t0' "/proc/$1/status"
}

is_stopped() {
    grep -q $'^State:\tT' "/proc/$1/status"
}

# Graft maps its code and writes the patches during one stop. So once the code is there and the subject runs again,
# whatever the subject does next is recorded.
is_attached() {
    [[ -e /proc/$recorder ]] || fail "Graft has ended: $(cat graft.err)"
    has_implant "$subject" && ! is_traced "$subject"
}

# attach KIND [OPTION...]: starts recording the subject, and sets $recorder to Graft's process ID.
attach() {
    "${attaching_graft[@]}" record "$@" --pid "$subject" 2>graft.err 7>&- 8<&- &
    recorder=$!
    wait_for is_attached
}

detach_with_warnings() {
    kill -INT "$recorder"
    wait "$recorder" || fail "Graft failed: $(cat graft.err)"
}

detach() {
    detach_with_warnings
    expect_equal "$(cat graft.err)" ""
}

# visit KIND [OPTION...]: attaches, and detaches at once.
visit() {
    fast_graft record "$@" --pid "$subject" --duration 0.001 2>graft.err || fail "Graft failed: $(cat graft.err)"
}

# code_is_the_files PID: tells whether each executable mapping holds the same bytes as its file.
code_is_the_files() {
    local range offset path
    while read -r range _ offset _ _ path; do
        cmp -n $((0x${range#*-} - 0x${range%-*})) -i $((0x${range%-*})):$((0x$offset)) "/proc/$1/mem" "$path" \
            >/dev/null || return 1
    done < <(grep ' r-xp .* /' "/proc/$1/maps")
}

# vdso_of PID: prints a checksum of the process's vDSO.
vdso_of() {
    local range
    range=$(awk '/\[vdso\]/ { print $1 }' "/proc/$1/maps")
    dd if="/proc/$1/mem" bs=4096 skip=$((0x${range%-*} / 4096)) count=$(((0x${range#*-} - 0x${range%-*}) / 4096)) \
        status=none | cksum
}

# expect_no_implant PID: expects no patch, and none of Graft's code, constants or recording files. The subjects have no
# anonymous read-only memory of their own.
expect_no_implant() {
    code_is_the_files "$1" || fail "the code of process $1 is not that of its files"
    expect_equal "$(vdso_of "$1")" "$(vdso_of $$)"
    not grep -E ' r-[-x]p 00000000 00:00 0 *$|\.(calls|slot)' "/proc/$1/maps"
}

# expect_restored PID: also expects no mapping that a fork wipes, since only Graft's runtime makes those.
expect_restored() {
    expect_no_implant "$1"
    not grep '^VmFlags:.* wf' "/proc/$1/smaps"
}

# compile OUTPUT SOURCE_OR_FLAG...
compile() {
    gcc -O2 -D_GNU_SOURCE -pthread "${@:2}" -o "$1"
}

# start_workers [LAUNCHER...]: builds and starts the subject that has worker threads.
# shellcheck disable=SC2120
start_workers() {
    [[ -e workers ]] || compile workers "$programs/attach_workers.c" "$programs/attach_library.c"
    start_subject "$@" ./workers
}

# start_changing_subject [FLAG...]: builds and starts attach/attach_changes.c, with its library.
# shellcheck disable=SC2120
start_changing_subject() {
    compile libstep.so "$programs/attach_library.c" -shared -fPIC
    compile changes "$tests/attach/attach_changes.c" "$@"
    start_subject ./changes ./libstep.so
}

# kill_at_step NUMBER KIND [OPTION...]: attaches and detaches, but kills Graft at that step of its work. It returns
# false if Graft was done before that step.
kill_at_step() {
    local status=0
    [[ -e killer.so ]] || gcc -O2 -D_GNU_SOURCE -shared -fPIC "$tests/attach/kill_at_step.c" -o killer.so
    { KILL_AT_STEP=$1 LD_PRELOAD=./killer.so "$build/graft" record "${@:2}" --pid "$subject" --duration 0.001; } \
        2>graft.err || status=$?
    ((status == 0 || status == 137)) || fail "status $status before step $1: $(cat graft.err)"
    ((status == 137))
}
