#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

for build_flags in g++ clang++ 'g++ -static' 'g++ -fno-omit-frame-pointer'; do
    read -ra command <<<"$build_flags"
    build_traced "${command[@]}" "$here/left_frames.cc"
    trace exception
    expect_paths '(inner|clean_up|afterwards) ' <<'PATHS'
main;run_once;call_from_deep_frame;afterwards 3
main;run_once;outer;guarded;clean_up 3
main;run_once;outer;guarded;inner 3
PATHS
    expect_equal "$(graft view | grep -cE '} (inner|guarded|outer)\(\) \(left\)')" 9
    trace longjmp
    expect_paths '(inner|afterwards) ' <<'PATHS'
main;run_once;call_from_deep_frame;afterwards 3
main;run_once;outer;inner 3
PATHS
    expect_equal "$(graft view | grep -cE '} (inner|outer)\(\) \(left\)')" 6
done
