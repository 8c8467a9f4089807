#!/usr/bin/env bash
# The runtime nests events as the reader does. So a summary, and a stream that has passed through the sieve, have the
# chains of a plain timeline, whatever way stack frames are left.
. "$(dirname "$0")/../lib/tracing.sh"

# expect_same_paths OPTIONS ARGUMENTS...: each of ARGUMENTS is the words of one run.
expect_same_paths() {
    local options arguments run
    read -ra options <<<"$1"
    for variant in '' --summary --within=.; do
        retrace "${options[@]}" ${variant:+"$variant"}
        for run in "${@:2}"; do
            read -ra arguments <<<"$run"
            trace "${arguments[@]}"
            call_paths >"$run$variant.paths"
            has main <"$run$variant.paths"
            diff "$run.paths" "$run$variant.paths" || fail "$variant changes the paths of $run"
        done
    done
}

g++ -O2 "$here/left_frames.cc" -o subject
expect_same_paths '' exception longjmp ucontext switch
gcc -O2 -pthread "$here/long_runs.c" -o subject
expect_same_paths '--imports --function-include .' 'serve 490' 'children 2' 'busy 20000'
clang -Os "$here/tail_calls.c" -o subject
expect_same_paths '--imports --function-include .' run
