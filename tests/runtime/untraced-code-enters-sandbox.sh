#!/usr/bin/env bash
# Calls survive a sandbox that is entered by a function too small to be traced, or by a C library that is linked in.
. "$(dirname "$0")/../lib/sandboxes.sh"

ways=(kill)
# The kernel refuses strict mode to a process that has a filter already, as in a container.
if grep -q '^Seccomp:.0' /proc/self/status; then ways+=(strict); fi
gcc -O2 -D_GNU_SOURCE -static "$here/sandboxes.c" "$here/late_library.c" -o static

for program in subject static; do
    for way in "${ways[@]}"; do
        expect_equal "$(fast_graft record calls --in $program --function-include '^work$' --min-instructions 30 \
            -- ./$program fork unseen "$way" work 2>err)" $'done\nsignal 0'
        has 'a seccomp sandbox forbade' err
        expect_true "$(total graft.data .lost) > 0"
        fast_graft report --json 2>/dev/null | jq -r '.functions[].name' >traced
        not grep -E 'unseen|prctl' traced
    done
done
