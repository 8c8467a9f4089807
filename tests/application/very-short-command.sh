#!/usr/bin/env bash
# Where samples are too few, the counts choose the files.
. "$(dirname "$0")/../lib/application.sh"

gcc -O2 "$tests/samples/no_perf_events.c" -o no-perf-events
./no-perf-events "$build/graft-sanitized" optimize -o fast --json -- ./launcher 1 0 >result 2>err
has 'too few samples' err
expect_bundled libmajor.so

# Starting the process takes nearly all the time here, and still the program gets its bundle.
echo 'int main(void) { return 0; }' | gcc -O2 -x c - -o tiny
./no-perf-events "$build/graft-sanitized" optimize -o fast -- ./tiny
expect_bundled tiny
