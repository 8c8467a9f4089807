# shellcheck shell=bash
# Builds programs/server.c as ./server, for tests of --ready, --load and --duration. Every process that such a test
# wants to see ended adds its ID to the file `pids`.
. "$(dirname "${BASH_SOURCE[0]}")/users.sh"

gcc -O2 "$programs/server.c" -o server
install -m 666 /dev/null pids

# shellcheck disable=SC2034
ready=(--ready './server ask 0') sleeper='echo $$ >>pids; exec sleep 100'

is_ready() {
    ./server ask 0 &>/dev/null
}

all_have_ended() {
    local process
    while read -r process; do
        [[ ! -e /proc/$process/exe ]] || return 1
    done <pids
}

expect_all_ended() {
    [[ -s pids ]] || fail "no process was started"
    all_have_ended || fail "still running: one of $(xargs <pids)"
    : >pids
    rm -f socket
}

# calls_in RECORDING FUNCTION: prints how often the function was called, which may be 0.
calls_in() {
    graft report "$1" --json | jq --arg name "$2" '[.functions[] | select(.name == $name) | .calls] | add // 0'
}
