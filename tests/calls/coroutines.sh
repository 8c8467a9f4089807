#!/usr/bin/env bash
# A coroutine's frames close when it yields, and open again, as no new call, below whoever resumes it.
. "$(dirname "$0")/../lib/tracing.sh"

for build_flags in g++ clang++ 'g++ -static'; do
    read -ra command <<<"$build_flags"
    build_traced "${command[@]}" "$here/left_frames.cc"
    for way in ucontext: 'switch:switch_stacks;'; do
        trace "${way%:*}"
        expect_paths '(outer|inner|afterwards) ' <<PATHS
main;run_once;call_from_deep_frame;afterwards 3
main;run_once;${way#*:}outer 1
main;run_once;${way#*:}outer;inner 3
main;run_once;${way#*:}outer;inner;afterwards 2
PATHS
        expect_equal "$(graft view | grep -c ' outer() { (resumed)')" 2
    done
done
