#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

compile libstep.so "$programs/attach_library.c" -shared -fPIC
compile pie "$programs/attach_workers.c" -pie -fPIE ./libstep.so
compile fixed "$programs/attach_workers.c" -no-pie -fno-PIE -fcf-protection ./libstep.so
compile static "$programs/attach_workers.c" -static "$programs/attach_library.c"

for program in pie fixed static; do
    [[ $program != static ]] || attaching_graft=("$build/graft")
    start_subject "./$program"
    for kind in calls counts; do
        tell work
        attach "$kind" --min-instructions 0
        not code_is_the_files "$subject"
        tell work
        tell work
        detach
        expect_restored "$subject"
        tell work
        expect_equal "$program $kind $(figure graft.data work calls)" "$program $kind 10"
        expect_equal "$(figure graft.data work_step calls) $(figure graft.data library_step calls)" "10000 10000"
        expect_equal "$(fast_graft report --json | jq .lost)" 0
    done
    end_subject
done
