#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/tracing.sh"

build_cases -static
fast_graft record memory --physical -- ./cases threads 600 2>/dev/null
graft view --limit 3 | has 'physical 0x[0-9a-f]+000 (0x[0-9a-f]+000|unavailable)$'
graft view --limit 9 | has 'fetch 0x[0-9a-f]+ 2  _start\+0x0  xor %ebp, %ebp$'

# Frames that end early make for many places to seek to.
fast_graft record memory --physical --max-size 1M -- ./cases threads 90000 2>/dev/null
fast_graft view >all
count=$(wc -l <all)
for skip in 1 $((count / 3)) $((count * 2 / 3)) $((count - 700)) "$count"; do
    graft view --skip "$skip" --limit 5000 | cmp - <(sed -n "$((skip + 1)),$((skip + 5000))p" all)
done
thread=$(total graft.data '.threads[2].thread')
expect_equal "$(graft view --thread "$thread" --limit 50000 | awk '{ print $2 }' | uniq)" "$thread"
expect_error 1 'has no thread 1;' graft view --thread 1

# What lies before the place is never read.
fast_graft record memory -- ./cases work 3000000
fast_graft view --skip 20000000 --limit 10 >expected
printf damage | dd of="$(echo graft.data/*.trace)" bs=1 seek=500 conv=notrunc status=none
graft view --skip 20000000 --limit 10 | cmp expected -
expect_equal "$(wc -l <expected)" 10
expect_error 1 '\.trace: is damaged' graft view
