#!/usr/bin/env bash
# No pass depends on another: the program is right with no pass, and with each pass alone. Each pass has a test here.
. "$(dirname "$0")/../lib/passes.sh"

expect_error 2 'choose from' graft optimize subject -o out --profile graft.data --disable-pass absent
read -ra passes < <(sed -E 's/.*choose from //; s/;.*//; s/,//g' error.err)
expect_true "${#passes[@]} >= 10"

for kept in "${passes[@]}" none; do
    options=()
    for pass in "${passes[@]}"; do
        [[ -f $here/$pass.sh ]] || fail "the pass $pass has no test"
        [[ $pass == "$kept" ]] || options+=(--disable-pass "$pass")
    done
    optimize_to "only-$kept" "${options[@]}"
done

# Even without a pass, the copies are what runs.
fill_new_code_with_traps only-none
not ./only-none 0
