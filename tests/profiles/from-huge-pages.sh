#!/usr/bin/env bash
# perf, attached to a rewrite that has copied its hot code, knows no file for that code.
. "$(dirname "$0")/../lib/other_profilers.sh"

[[ -e /sys/kernel/mm/transparent_hugepage ]] || skip "the kernel gives no huge pages"
build_subject -pie
fast_graft optimize subject -o huge --huge-pages -- ./subject 1000 >/dev/null

# The first request is for huge pages of the file itself.
strace -D -o /dev/null -e trace=madvise -e inject=madvise:error=EINVAL:when=1 ./huge 100000000000 &
wait_for grep -qE 'r-xp 0+ 00:00 0 *$' /proc/$!/maps
sample attached.perf -p $! -- sleep 0.3
graft optimize subject -o fast --profile attached.perf >/dev/null
nm fast | has ' t classify$'
