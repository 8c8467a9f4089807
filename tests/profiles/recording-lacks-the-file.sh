#!/usr/bin/env bash
# A recording of other files is not called a profile of another build.
. "$(dirname "$0")/../lib/harness.sh"

gcc -O2 "$here/releases.c" -o app
gcc -O2 -DLATER "$here/releases.c" -o other
graft record counts -o counts -- ./other 10 >/dev/null
expect_error 1 'has no counts of app, only of .*/other' graft optimize app -o out --profile counts
