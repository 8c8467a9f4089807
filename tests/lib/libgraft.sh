# shellcheck shell=bash
# Builds programs that use libgraft and libgraft-symbolize, and compares libgraft's stacks with libgcc's.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

compile=(gcc -O2 -D_GNU_SOURCE -pthread -I"$root/include")
shared_libgraft=(-L"$build" "-Wl,-rpath,$build" -lgraft)

# with_libgraft NAME [FLAG...]: builds NAME.c, from the test's folder, as ./NAME.
with_libgraft() {
    "${compile[@]}" "$here/$1.c" "${@:2}" "${shared_libgraft[@]}" -o "$1"
}

# compare_in_real_programs STACKS [quick]: compares at least that many stacks in each of three programs, and in its
# optimized form. A quick run does not optimize cc1.
compare_in_real_programs() {
    local wanted=$1 cc1
    cc1=$(gcc -print-prog-name=cc1)
    with_libgraft compare_with_libgcc -shared -fPIC
    g++ -O2 -pthread "$tests/unwind/sorting_threads.cc" -o threads
    gcc -E -D_GNU_SOURCE -I"$root/src" "$root/src/unwind/walk.c" -o source.i
    local script='import json, re; [re.findall(r"\d+", json.dumps(sorted(range(n), key=str))) for n in range(500)]'
    export PYTHONHOME=/usr
    compare_before_and_after ./threads
    compare_before_and_after /usr/bin/python3.11 -c "$script"
    local compare=compare_before_and_after
    [[ ${2-} != quick ]] || compare=compare_in
    $compare "$cc1" -quiet -O2 source.i -o source.s
}

compare_before_and_after() {
    compare_in "$@"
    fast_graft optimize "$1" -o optimized -- "$@" >/dev/null
    compare_in ./optimized "${@:2}"
}

# compare_in COMMAND...: repeats the command, with the comparing library preloaded, until $wanted stacks were equal.
compare_in() {
    : >tally
    until (($(awk '{ sum += $1 } END { print sum + 0 }' tally) >= wanted)); do
        LD_PRELOAD=$PWD/compare_with_libgcc "$@" >/dev/null 3>last
        has '^[1-9][0-9]* stacks' last
        cat last >>tally
    done
    awk -v name="$1" '{ stacks += $1; frames += $3; further += $5 }
        END { print name ":", stacks, "equal stacks,", frames, "frames,", further, "go on where libgcc stops" }' tally
}
