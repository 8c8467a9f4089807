#!/usr/bin/env bash
. "$(dirname "$0")/../lib/other_profilers.sh"

gzip=$(command -v gzip)
not grep -q '\.symtab' < <(readelf -SW "$gzip")
head -c 150000 "$(command -v bash)" >input

# Callgrind counts each round of a `rep` instruction, so blocks that start with one cannot be compared.
check_blocks() {
    instruction_counts "$gzip" "$@" >truth
    objdump -d "$gzip" | awk '/\trep/ { sub(":", "", $1); print "0x" $1 }' >repeated
    for exact in "" --exact; do
        graft record counts $exact -- "$gzip" "$@" | cmp callgrind.stdout -
        graft report --json --blocks >report.json
        jq -r '.functions[].blocks[] | "\(.address) \(.count)"' report.json >blocks
        expect_true "$(grep -vc ' 0$' blocks) > 300"
        expect_equal "$(awk 'FILENAME == "truth" { truth[$1] = $2 } FILENAME == "repeated" { repeated[$1] }
            FILENAME == "blocks" && !($1 in repeated) && truth[$1] + 0 != $2 { print $0, "is", truth[$1] + 0 }' \
            truth repeated blocks)" ""
        # No function that ran may be missing, either.
        awk 'NR == FNR { repeated[$1]; next } !($1 in repeated)' repeated truth >single
        expect_true "$(jq .instructions report.json) >= $(sum_in_section "$gzip" .text single)"
        expect_true "$(jq .instructions report.json) <= $(sum_in_section "$gzip" .text truth) + 100"
    done
}

check_blocks -c input
cp callgrind.stdout input.gz
check_blocks -dc input.gz
