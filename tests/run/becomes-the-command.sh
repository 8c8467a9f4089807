#!/usr/bin/env bash
# The process ID, the exit status, signals, descriptors and the environment are the command's own.
. "$(dirname "$0")/../lib/running.sh"

bundle_witness
cp "$build/graft" . # the sanitizers change limits and signals

# shellcheck disable=SC2016
check_process() {
    local unusual=(env --ignore-signal=CHLD --ignore-signal=PIPE --block-signal=TERM --block-signal=CHLD) shown
    "$@" sh -c 'echo $$; exec ./graft run fast -- sh -c "echo \$\$"' >numbers
    expect_equal "$(uniq numbers | wc -l) $(wc -l <numbers)" "1 2"
    expect_status 7 "$@" ./graft run fast -- sh -c 'exit 7'
    expect_status 143 "$@" ./graft run fast -- sh -c 'kill $$'
    expect_error 127 'absent: cannot run it' "$@" ./graft run fast -- ./absent
    expect_error 126 'bundle.log: cannot run it' "$@" ./graft run fast -- ./bundle.log
    for shown in "grep -E ^(Sig[PBI]|Shd|Umask) /proc/self/status" "ls /proc/self/fd"; do
        # shellcheck disable=SC2086
        expect_quietly "$("$@" "${unusual[@]}" $shown 7</dev/null)" \
            "$@" "${unusual[@]}" ./graft run fast -- $shown 7</dev/null
    done
}
check_process env
check_process as_user
check_process without_namespaces
if unshare --map-root-user --mount true; then
    expect_quietly A=1 env -i A=1 ./graft run fast -- /usr/bin/env
fi
expect_error 2 'give a command' ./graft run fast
