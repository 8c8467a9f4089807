#!/usr/bin/env bash
# The profile of a stripped build gives the next release nearly the counts that training it would.
. "$(dirname "$0")/../lib/harness.sh"

for flags in '-fPIE -pie' '-fno-pie -no-pie'; do
    read -ra flags <<<"$flags"
    gcc -O2 "${flags[@]}" -s "$here/releases.c" -o old
    gcc -O2 "${flags[@]}" -DLATER "$here/releases.c" -o new
    graft optimize old -o old-fast --save-profile saved -- ./old 20000 >/dev/null
    expect_error 1 'another build.*--allow-stale' graft optimize new -o stale --profile saved
    [[ ! -e stale ]]

    graft optimize new -o fresh --json -- ./new 20000 >fresh.json 2>/dev/null
    graft optimize new -o stale --profile saved --allow-stale --json >stale.json
    expect_true "$(jq .matched_share stale.json) > 0.5 && $(jq .matched_share stale.json) < 1"
    for key in instructions taken_branches_before; do
        expect_near "$(jq .$key stale.json)" "$(jq .$key fresh.json)" 5
    done

    # The same functions move: the right twin, the target of the pointer, and the new function in the hot path.
    moved() { nm "$1" | awk '{ print $3 }' | grep -oE '^[a-z_]+_(twin|callback|hot|cold)' | sort | uniq -d | xargs; }
    expect_equal "$(moved fresh)" 'added_hot hot_twin usual_callback'
    expect_equal "$(moved stale)" "$(moved fresh)"
    expect_equal "$(./stale 777; ./stale 777 other)" "$(./new 777; ./new 777 other)"
    rm stale
done

expect_error 1 'hardly any of it fits' graft optimize /usr/bin/true -o true --profile saved --allow-stale
