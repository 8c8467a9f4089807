#!/usr/bin/env bash
# The heat map has the counts of the report, and afterwards the addresses that `optimize` really gives.
. "$(dirname "$0")/../lib/html_reports.sh"

build_paged -DROUNDS=1000
record_subject counts
write_page
fast_graft optimize subject -o optimized --profile graft.data >/dev/null
copy=$(objdump -t optimized | awk '$4 == ".graft.text" && $6 == "leaf" { print $1 }')
fast_graft report --json --blocks | jq --arg copy "$copy" '. + {$copy}' >expected.json
drive_page <<'END'
const leaf = expectedOf('leaf');
const copy = parseInt(expected.copy, 16);
const cellAddress = side => parseInt(tipAt(...findCell(one(`${side} canvas`), 'leaf'))[0]);
tableEquals('#functions', expected.functions, {function: 'name', instructions: 'instructions', calls: 'calls'});
same([cellAddress('#before'), cellAddress('#after')], [leaf.address & ~63, copy & ~63]);

every('summary').forEach(summary => summary.click());
tableEquals('#before-0', leaf.blocks, {block: 'address', runs: 'count', bytes: 'size'});
same(Number(rowsOf('#after-0')[0].block), copy);
// The loop's rounds are shared out among leaf and the callers that it was inlined into; leaf keeps one call.
const runs = every('[id^=after-]').flatMap(table => rowsOf(`#${table.id}`)).map(block => +block.runs.replace(',', ''));
same([4000, 5000].includes(runs.filter(count => count > 100).reduce((a, b) => a + b)), true);

const idle = [230, 233, 238, 255];
const cell = findCell(one('#before canvas'), 'leaf');
same(colorAt(...cell).join() === idle.join(), false);
searchFor('no such name');
same([colorAt(...cell), one('details').hidden], [idle, true]);
END
open_pages
