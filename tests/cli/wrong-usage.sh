#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

wrong() { expect_error 2 "$1.*; see .graft $2 --help" graft "${@:2}"; }

expect_status 2 graft >out 2>err
[[ ! -s out ]] || fail "the overview went to standard output"
has '^Usage: ' err
rm out err
expect_error 2 "unknown command 'polish'" graft polish
expect_error 2 "unknown command 'polish'" graft help polish
expect_status 1 graft --version >/dev/full

for command in optimize compare inspect instrument record report view diff export merge; do
    wrong "unknown option '--polish'" $command --polish
done
wrong 'too few arguments' inspect
wrong '-o PATH is missing' optimize
wrong 'give a training command' optimize -o fast
wrong '-o PATH is missing' optimize gzip --shuffle 1
wrong '-o needs a value' optimize gzip -o
wrong 'give a training command' optimize gzip -o out
wrong 'put -- before the command' optimize gzip -o out gzip
wrong '--shuffle takes no profile' optimize gzip -o out --shuffle 1 -- true
wrong "needs a whole number, not '-1'" optimize gzip -o out --shuffle 1 --max-functions -1
wrong 'regular expression' inspect gzip --function-exclude '('
wrong "unexpected 'two'" inspect one two
wrong 'give the command' compare gzip gzip
wrong "--pairs needs a number from 1 to 2000, not '0'" compare gzip gzip --pairs 0 -- true
wrong "unknown kind 'colours'" instrument colours gzip -o out
wrong "unknown kind 'colours'" record colours -- true
wrong 'give either the command' record counts
wrong "unknown format 'paper'" export --to paper -o out
wrong '--to FORMAT is missing' export -o out
wrong 'too few arguments' merge -o out
wrong '-o needs a value' record counts -o '' -- true
wrong '--json takes no value' report --json=yes
wrong "--cores needs a number from 1 to [0-9]+, not '0'" simulate --cores 0
wrong "--policy 'random': choose from lru,fifo,lfu" simulate --policy random

absent='^graft: no-such-command: no such command on PATH$'
expect_error 1 "$absent" graft optimize gzip -o out -- no-such-command
expect_error 1 "$absent" graft compare gzip gzip -- no-such-command
expect_error 125 "$absent" graft record counts --in gzip -- no-such-command
expect_equal "$(echo *)" "error.err error.out"
