#!/usr/bin/env bash
# labels: real
. "$(dirname "$0")/../lib/attaching.sh"
. "$tests/lib/redis_load.sh"

start_redis socket
attach_under_load "$build/graft" socket "$server" 3
code_is_the_files "$server"
has_no_implant "$server"
redis-cli -s socket shutdown nosave
wait "$server"
