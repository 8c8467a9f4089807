#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

start_changing_subject
compile libother.so "$programs/attach_library.c" -shared -fPIC -O0
for kind in calls counts; do
    for next in libother.so libstep.so; do
        attach "$kind" --min-instructions 0
        tell work
        tell load "./$next"
        tell work
        detach
        expect_restored "$subject"
        tell work
        expect_equal "$(figure graft.data own_step calls) $(figure graft.data library_step calls)" "200 100"
    done
done
end_subject
