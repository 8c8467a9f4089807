#!/usr/bin/env bash
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib/harness.sh"

for name in cat tac; do cp "$(type -P $name)" .; done
seq 3 >input

# Each run follows a preparation for its own side, whose output is not the run's.
graft compare cat tac --pairs 2 --ignore-output --prepare 'echo noise; printf "$GRAFT_SIDE " >>log' -- \
    sh -c 'echo "$GRAFT_SIDE $(./cat input | head -1)" | tee -a log' | has '^Output not compared'
expect_equal "$(sort -u log | xargs)" 'new new 3 old old 1'
expect_equal "$(grep -c new log)" 2

# The command here fails unless the preparation has made its file anew.
graft compare cat cat --pairs 2 --prepare 'cp input once; echo $$' -- sh -c './cat once && rm once' 2>err | has '^Same'
expect_equal "$(<err)" ""

# The preparation's costs are not the run's.
graft compare cat cat --pairs 1 --json --prepare 'dd if=/dev/zero of=/dev/null bs=200M count=1' -- ./cat input |
    jq -e '.peak_bytes < 150e6'

expect_error 1 'prepare failed with status 4: no room$' graft compare cat cat --prepare 'echo no room >&2; exit 4' -- ./cat
expect_status 3 graft compare cat tac --ignore-output --output-file result -- sh -c './cat input >result'
