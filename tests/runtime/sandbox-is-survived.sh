#!/usr/bin/env bash
# The runtime sees the program enter its sandbox, and leaves out the system calls that would kill it.
. "$(dirname "$0")/../lib/sandboxes.sh"

ways=('kill work' 'trap-writes work' 'kill library' 'fork kill work')
# The kernel refuses strict mode to a process that has a filter already, as in a container.
if grep -q '^Seccomp:.0' /proc/self/status; then ways+=('strict work' 'fork strict library'); fi

for way in "${ways[@]}"; do
    read -ra words <<<"$way"
    ./subject "${words[@]}" >expected
    has '^done$' expected
    for kind in calls memory; do
        record $kind "${words[@]}" | diff expected -
        has 'a seccomp sandbox forbade .* lost; turn the program.s sandbox off' err
        expect_true "$(total graft.data .lost) > 0"
    done
done

# Each event is either recorded or counted.
record calls kill work >/dev/null
expect_true "(2 * $(figure graft.data work calls 2>/dev/null) + $(total graft.data .lost) - 200000) ^ 2 < 100"

# Counters need no system call once their file has started, so they lose nothing.
record counts kill library | has '^done$'
expect_equal "$(figure graft.data late_work calls) $(figure graft.data work calls) $(total graft.data .lost)" "1 100000 0"
record counts trap-writes fork library | has '^signal 0$'
expect_equal "$(figure graft.data work calls 2>/dev/null)" 100000
