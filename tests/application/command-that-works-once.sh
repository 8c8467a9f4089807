#!/usr/bin/env bash
# A command whose second run fails or has nothing to do still gives a bundle.
. "$(dirname "$0")/../lib/application.sh"

for second_time in 'exit 0' 'exit 5'; do
    rm -rf fast finished
    bundle -- sh -c "[ -e finished ] && $second_time; ./launcher 100 0; touch finished"
    has 'the second time, .* can be repeated' err
    file_holds libmajor.so '.optimized and .used_samples'
done

# A build starts its compiler again and again, so most of it is counted within the first run.
printf 'all: 1 2 3 4 5 6 7 8 9 10 11 12\n%%:\n\t./launcher 20 0 >$@\nMakefile: ;\n' >Makefile
bundle -- make -s -j2
file_holds libmajor.so '.optimized and (.used_samples | not) and .instructions > 1e9'
expect_equal "$(cat 1 12)" $'0\n0'

# One library is counted from the middle of the first run on, and the other only in the second.
bundle -- sh -c './launcher 60 0; ./launcher 10 30'
expect_equal "$(grep -oE 'instrumenting|second time' err | paste -s -d ,)" 'instrumenting,instrumenting,second time'
file_holds libmajor.so '.optimized and (.used_samples | not)'
file_holds libminor.so '.optimized and (.used_samples | not)'
