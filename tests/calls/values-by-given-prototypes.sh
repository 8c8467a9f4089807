#!/usr/bin/env bash
# A SPEC admits the functions that it matches, wins over `auto`, and is checked. Its recording is its owner's alone.
. "$(dirname "$0")/../lib/values.sh"

gcc -O2 -g "$here/conventions.c" -o subject
nm subject | has 'reshaped.*isra'
umask 022
graft record calls --values '^(leaf|small)(hex)=uint' --values 'integers(int, long, uint, int)=void' \
    --values 'r(int)=int' --values 'reals(double,double)=double' --values 'variadic(str,int,double)=hex' \
    --values 'paired_result(void)=long' --values 'nowhere()=void' -- ./subject >/dev/null 2>errors
grep -qF "'nowhere()=void' matches nothing" errors
viewed_calls >calls
has '^leaf\(0x33\) = 51$' calls
expect_calls <<'CALLS'
integers(-1, -2, 4000000000, -4)
reals(1, 2) = 32.75
variadic("a", 1, 2) = 0x61
paired_result() = 13
CALLS
has '^reshaped[.a-z0-9]*\(\?\) = \?$' calls
graft view --slowest 1 --function '^outer$' | grep -F '} outer = 101' >/dev/null
graft view --slowest 1 --function '^leaf$' | grep -F 'leaf(0x33) = 51' >/dev/null
expect_equal "$(stat -c %a graft.data/*.calls)" 600

graft record calls --values 'leaf(hex)=hex' --values auto -- ./subject >/dev/null 2>&1
viewed_calls >calls
expect_calls <<'CALLS'
leaf(0x33) = 0x33
small(true, 'x', -1, "text", NULL) = true
CALLS

for spec in '' leaf 'leaf(int)' '(int)=int' 'leaf(int=int' 'leaf(int)int'; do
    expect_error 2 'give .auto., or REGEX' graft instrument calls subject -o traced --values "$spec"
done
for spec in 'leaf(float)=int' 'leaf(int,)=int' 'leaf(int)=' 'leaf(int)=int,int'; do
    expect_error 2 'is no type' graft instrument calls subject -o traced --values "$spec"
done
expect_error 2 'must be alone' graft instrument calls subject -o traced --values 'leaf(int,void)=int'
expect_error 2 'regular expression' graft instrument calls subject -o traced --values 'leaf[(int)=int'
expect_error 2 'goes with' graft record counts --values auto -- ./subject
