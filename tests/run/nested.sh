#!/usr/bin/env bash
# A command may start `graft run` again, with the same bundle or another, by either method.
. "$(dirname "$0")/../lib/running.sh"

bundle_witness
build_witness app/other -O1
make_bundle both app/witness app/other -- sh -c 'app/witness; app/witness; app/other'
not cmp -s {fast,both}/root"$PWD"/app/witness

for runner in env as_user without_namespaces; do
    for inner in "" 1; do
        for order in "fast both" "both fast" "both both"; do
            expect_quietly "optimized $PWD/app/witness"$'\n'"optimized $PWD/app/other" \
                $runner ./graft run "${order% *}" -- env GRAFT_NO_NAMESPACES=$inner ./graft run "${order#* }" -- \
                sh -c 'app/witness; app/other'
        done
    done
done

# The outer mount must not hide an original that has been overwritten beneath it.
if is_root && unshare --mount true; then
    mkfifo started upgraded
    ./graft run fast -- sh -c 'echo >started; cat upgraded; ./graft run fast -- app/witness' >out 2>err &
    cat started
    cp app/other app/witness
    : >upgraded
    wait $!
    has '^stock' out
    has 'graft refresh' err
fi
