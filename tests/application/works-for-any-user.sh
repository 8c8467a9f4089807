#!/usr/bin/env bash
# An ordinary user gets counts within the first run, with namespaces and without.
. "$(dirname "$0")/../lib/application.sh"
. "$tests/lib/users.sh"

build_once='[ -e finished ] && exit; for i in 1 2 3 4 5 6 7 8; do ./launcher 20 0; done; touch finished'
for refusal in '' 1; do
    rm -rf fast finished
    as_user env GRAFT_NO_NAMESPACES="$refusal" ./graft optimize -o fast --json -- sh -c "$build_once" >result 2>err
    file_holds libmajor.so '.optimized and (.used_samples | not)'
done
