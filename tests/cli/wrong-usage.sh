#!/usr/bin/env bash
. "$(dirname "$0")/../lib.sh"

wrong() { expect_error 2 "$1.*; see .graft $2 --help" graft "${@:2}"; }

expect_status 2 graft >out 2>err
[[ ! -s out ]] || fail "the overview went to standard output"
has '^Usage: ' err
rm out err
expect_error 2 "unknown command 'polish'" graft polish

for command in optimize compare inspect instrument record report view export merge; do
    wrong "unknown option '--polish'" $command --polish
done
wrong 'too few arguments' optimize
wrong 'name the output with -o' optimize gzip --shuffle 1
wrong '-o needs a value' optimize gzip -o
wrong 'give a training command' optimize gzip -o out
wrong 'put -- before the command' optimize gzip -o out gzip
wrong '--shuffle takes no profile' optimize gzip -o out --shuffle 1 -- true
wrong "needs a whole number, not '-1'" optimize gzip -o out --shuffle 1 --max-functions -1
wrong 'regular expression' inspect gzip --function-exclude '('
wrong "unexpected 'two'" inspect one two
wrong 'give the command' compare gzip gzip
wrong '--pairs must be from 1' compare gzip gzip --pairs 0 -- true
wrong "unknown kind 'colours'" instrument colours gzip -o out
wrong "unknown kind 'colours'" record colours -- true
wrong 'give either the command' record counts
wrong "unknown format 'paper'" export --to paper -o out
wrong '--to is missing' export -o out
wrong 'too few arguments' merge -o out
expect_equal "$(echo *)" "error.err error.out"
