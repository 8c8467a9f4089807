#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

build_traced gcc "$here/many_threads.c"
for shape in '1000 2' '2 1000'; do
    # shellcheck disable=SC2086
    (ulimit -n 16 && trace $shape 3)
    report_holds '.lost == 0 and [.groups[].functions[] | select(.name == "work").calls] == [range(2000) | 3]' \
        --by thread
done
expect_equal "$(graft view | grep -c '} work$')" 6000
