# shellcheck shell=bash
# Keeps Redis under load while Graft attaches to it again and again. bench/attach.bench uses this too, so it does not
# depend on harness.sh.

# start_redis SOCKET: starts Redis, and sets $server to its process ID. Debian's redis-check-rdb is the server too, when
# it is called by that name.
start_redis() {
    ln -sf "$(command -v redis-check-rdb)" redis-server
    ./redis-server --port 0 --unixsocket "$1" --save '' --logfile "$1.log" &
    # shellcheck disable=SC2034
    server=$!
    for _ in {1..600}; do
        [[ $(redis-cli -s "$1" ping 2>/dev/null) == PONG ]] && return
        sleep 0.05
    done
    return 1
}

# load_redis SOCKET: sends batches of requests until the file `enough` exists, and prints the number of batches. It
# fails at any error that redis-benchmark meets.
load_redis() {
    local batches=0
    until [[ -e enough ]]; do
        timeout 120 redis-benchmark -s "$1" -n 2000 -c 8 -q -t set,get,incr,lpush,lpop >/dev/null || return
        batches=$((batches + 1))
    done
    echo "$batches"
}

# attach_under_load GRAFT SOCKET PID ROUNDS [OPTION...]: fails if a request does, or if a round records no command.
attach_under_load() {
    local kinds=(calls counts) round load
    rm -f enough
    load_redis "$2" >batches &
    load=$!
    for ((round = 0; round < $4; round++)); do
        "$1" record "${kinds[round % 2]}" --pid "$3" --duration 0.25 --in redis-check-rdb "${@:5}"
        "$1" report --json |
            jq -e '.lost == 0 and any(.functions[]; .name == "processCommand" and .calls > 0)' >/dev/null
    done
    touch enough
    wait "$load"
    [[ $(redis-cli -s "$2" get counter:__rand_int__) == $((2000 * $(<batches))) ]]
    [[ $(redis-cli -s "$2" info stats) == *$'total_error_replies:0\r'* ]]
}
