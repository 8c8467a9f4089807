#!/usr/bin/env bash
# A file that is shown not to help is dropped, unless it was named.
. "$(dirname "$0")/../lib/tuning.sh"
. "$tests/lib/application.sh"

# shellcheck disable=SC2016
command=(sh -c './launcher 15 5; if [ "$GRAFT_SIDE" = new ]; then echo score 2; else echo score 1; fi')
tune -o fast --metric 'score (.)' -- "${command[@]}"
expect_bundled libmajor.so
file_holds libminor.so '.measured.speedup == 1 and (.reason | test("gains nothing"))'

tune -o fast --metric 'score (.)' --in ./libmajor.so --in ./libminor.so -- "${command[@]}"
expect_bundled libmajor.so libminor.so
