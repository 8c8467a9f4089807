#!/usr/bin/env bash
. "$(dirname "$0")/../lib/selection.sh"

patterns=(--{function,module}-{include,exclude,restrict} --caller-include --instruction-exclude
    --internal-{function,module}-include)

for command in 'inspect subject' 'instrument calls subject -o out' 'optimize subject -o out --shuffle 1' \
    'record calls -- ./subject'; do
    read -r verb rest <<<"$command"
    read -ra operands <<<"$rest"
    unmatched=()
    for flag in "${patterns[@]}" --internal-library-{append,remove}; do unmatched+=("$flag" absent); done
    graft "$verb" "${unmatched[@]}" --function-include weak "${operands[@]}" >/dev/null 2>warnings
    diff <(printf '%s\n' "${patterns[@]}" --internal-library-{append,remove}) \
        <(sed -nE "s/.*(--[a-z-]+) '.*' matches nothing.*/\1/p" warnings)

    rm -rf out graft.data
    for flag in "${patterns[@]}"; do
        expect_error 2 "$flag 'a\(': .*extended regular expression" fast_graft "$verb" "$flag" 'a(' "${operands[@]}"
    done
    [[ ! -e out && ! -e graft.data ]] || fail "a refusal wrote something"
done

for list in strong '' ',' global,wea; do
    expect_error 2 'choose from unknown,global' graft inspect subject --linkage "$list"
done
expect_error 2 'choose from unknown,default' graft inspect subject --visibility global
for number in -1 ten 5x '' 99999999999999999999; do
    expect_error 2 'whole number' graft inspect subject --min-instructions "$number"
done
