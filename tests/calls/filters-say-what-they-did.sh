#!/usr/bin/env bash
# What a filter leaves out is counted apart from losses, one that matches nothing says so, and a wrong one is refused.
. "$(dirname "$0")/../lib/tracing.sh"

build_traced gcc "$here/requests.c"
trace 100
others=$(($(total graft.data .calls) - 222))
counted="^(graft: )?The filters kept 222 and left out $others of the calls\.$"
graft report --function '^parse$' >table
has "$counted" table
not grep lost table
graft view --function '^parse$' 2>&1 >/dev/null | has "$counted"
for format in perfetto pprof; do
    graft export --function '^parse$' --to $format -o out 2>&1 | has "$counted"
    expect_equal "$(gzip -dcf out | grep -aoE 'compute|parse|serve' | sort -u | xargs)" 'compute parse'
done
graft report --function '^parse$' --html page.html
has '"reject"' page.html
not grep -q '"look_up"' page.html
report_holds '[.functions[].name] | sort == ["compute", "look_up", "reject"]' --function reject --function look_up

for filter in --function=absent --thread=1 --from=1000s --min-time=1000s; do
    graft report "$filter" 2>&1 >/dev/null | has 'nothing matches the filters'
done
graft view --slowest 3 --function absent --json 2>warning | jq -e '.slowest == []'
has 'nothing matches the filters' warning
graft export --function absent --to chrome -o empty 2>&1 | has 'nothing matches the filters'
jq -e '.traceEvents == []' empty

# A time means the same in each unit.
time=$(graft view --json --function serve --skip 300 --limit 1 | jq '.records[0].time_ns + 1')
graft view --from "${time}ns" --limit 9 >expected
has ' event_loop \{ \(clipped\)$' expected
for unit in us:3 ms:6 s:9; do
    places=${unit#*:}
    graft view --from "$(printf '%d.%0*d' $((time / 10 ** places)) "$places" $((time % 10 ** places)))${unit%:*}" \
        --limit 9 | diff expected -
done
for time in 5 ms -1s 1m 1e3us 1.2.3s 99999999999s; do
    expect_error 2 'needs a time with its unit' graft view --from "$time"
done
expect_error 2 'a time after that of --from' graft report --from 2s --until 2000ms
expect_error 2 'number from 1' graft report --depth 0
expect_error 2 'extended regular expression' graft view --function '('
