#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

read_all() {
    graft view "$1"
    graft report "$1" --json
    graft simulate "$1" --json
}

build_cases -pie
objcopy --only-keep-debug cases cases.debug
objcopy --strip-all --add-gnu-debuglink cases.debug cases
graft record memory --in cases -- ./cases work 3000
read_all graft.data >before
has '"name": "work"' before
has 'traced_cases\.c' before
rm cases.debug
cp /bin/true cases
mv graft.data 'moved "here".data'
read_all 'moved "here".data' | cmp before -

# Memory does not grow with the trace.
build_cases -pie
peak() {
    fast_graft record memory --in cases -- ./cases work "$1"
    python3.11 -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)' "$build/graft" simulate
}
expect_true "$(peak 12000000) < $(peak 2000000) + 4096"
