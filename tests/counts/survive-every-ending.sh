#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

ulimit -c 0
for flag in -pie -static; do
    gcc -O2 $flag "$programs/endings.c" -o subject
    for exact in "" --exact; do
        graft instrument counts subject -o counting $exact
        for ending in return:0 _exit:7 abort:134 crash:139 kill:137; do
            rm -rf graft.data
            expect_status "${ending#*:}" ./counting "${ending%:*}" 1000
            expect_recorded graft.data work=1000 end=1 never_reached=0
        done
    done
done
