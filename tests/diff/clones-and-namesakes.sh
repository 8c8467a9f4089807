#!/usr/bin/env bash
# Across builds, a function's clones and namesakes in one file count as one; within a build they stay apart.
. "$(dirname "$0")/../lib/harness.sh"

for name in one two; do
    gcc -O0 -c -x c - -o $name.o <<<"static void helper(void) {} void $name(void) { helper(); }"
done
for number in 0 7; do
    gcc -O0 one.o two.o -x c - -o app$number <<<"void one(void), two(void), work(void) __asm__(\"work.isra.$number\");
        void work(void) {} int main(void) { one(), two(), work(); return $number * 256; }"
    fast_graft record counts --in app$number -o $number.data -- ./app$number
done
calls() { jq -c "[.functions[] | select(.name | startswith(\"$1\")) | [.old.calls, .new.calls]]"; }
expect_equal "$(graft diff 0.data 7.data --json | calls work)" '[[1,1]]'
expect_equal "$(graft diff 0.data 7.data --json | calls helper)" '[[2,2]]'
expect_equal "$(graft diff 0.data 0.data --json | calls helper)" '[[1,1],[1,1]]'
