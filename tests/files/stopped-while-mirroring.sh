#!/usr/bin/env bash
# A stand-in that Graft never finished is not taken for the command's work, wherever Graft is stopped.
. "$(dirname "$0")/../lib/users.sh"

mkdir app
gcc -O2 "$programs/endings.c" -o app/first
cp app/first app/second
before=$(cksum app/*)

for call in unlink rename write; do
    for ((at = 1; ; at++)); do
        status=0
        GRAFT_NO_NAMESPACES=1 strace -o trace -e inject=$call:signal=KILL:when=$at "$build/graft" record counts \
            --in app/first --in app/second -- app/second return 1 >/dev/null 2>&1 || status=$?
        expect_equal "$(fast_graft inspect app/first 2>&1 >/dev/null)" ""
        expect_equal "$(cksum app/*)" "$before"
        expect_no_leftovers
        [[ $status == 137 ]] || break
    done
    expect_true "$at > 2 && $status == 0"
done
