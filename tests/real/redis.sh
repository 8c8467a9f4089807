#!/usr/bin/env bash
# labels: real long
. "$(dirname "$0")/../lib/real_suite.sh"

ask() {
    redis-cli -e -s socket "$@"
}

workload() {
    start_server "$subjects/redis-server" --port 0 --unixsocket socket --save '' --enable-debug-command yes
    wait_for server_answers ask ping
    redis-benchmark -s socket -n 4000 -c 8 -P 4 --csv -t set,get,incr,lpush,rpush,lpop,sadd,hset,zadd,lrange_100,mset |
        cut -d , -f 1
    echo "counter $(ask get counter:__rand_int__)"
    ask eval "for i = 1, 3000 do
                  redis.call('zadd', 'ranks', i * 7919 % 1009, 'member' .. i)
                  redis.call('pfadd', 'distinct', i % 777)
              end
              return {redis.call('pfcount', 'distinct'), redis.pcall('incr', 'ranks').err, cjson.encode({1, 'a'})}" 0
    ask zrange ranks 100 105 withscores
    ask debug reload
    echo "keys $(ask dbsize), ranks $(ask debug digest-value ranks), list $(ask llen mylist)"
    ask shutdown nosave
    wait_for_server_exit
}

check_results() {
    has '^counter 40[0-9][0-9]$' "$1"
    has 'WRONGTYPE' "$1"
}

# One program is server and checker, by its name. Debian's redis-server package adds only that name, and a service.
ln -s "$(command -v redis-check-rdb)" redis-server
real_suite "$PWD/redis-server"
