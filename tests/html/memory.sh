#!/usr/bin/env bash
# The page of a memory trace has the figures of `report` and `simulate`.
. "$(dirname "$0")/../lib/html_reports.sh"

build_paged -DROUNDS=10000
record_subject memory
write_page
line=$(grep -n '/\* misses \*/' "$here/paged.c" | cut -d : -f 1)
fast_graft simulate --json | jq --slurpfile report expected.json --arg line "paged.c:$line" \
    '$report[0] + {simulation: ., $line}' >both.json
mv both.json expected.json
drive_page <<'END'
const missesOf = key => withCommas(expected.simulation.functions.find(row => row.name === 'leaf')[key]);
tableEquals('#functions', expected.functions, {function: 'name', instructions: 'instructions', stores: 'stores'});
tableEquals('#levels', ['l1i', 'l1d', 'll', 'itlb', 'dtlb', 'stlb'].map(key => expected.simulation[key]),
            {accesses: 'accesses', misses: 'misses'});
same(rowsOf('#functions')[0].L1D, missesOf('l1d_misses'));
holds(textOf('#misses'), `leaf${missesOf('l1d_misses')} (`);
choose('select', 'LL');
holds(textOf('#misses'), `leaf${missesOf('ll_misses')} (`);
same(rowsOf('#lines')[0].line, expected.line);

const uses = [...expected.reuse_distances.map(bucket => bucket.uses), expected.footprint.data.lines];
const heights = every('#reuse .bucket').map(bar => bar.getBBox().height);
same(every('#reuse g').map(bar => tipAt(bar, 1, 1)[0].split(' ')[0]), uses.map(withCommas));
same(heights.indexOf(Math.max(...heights)), uses.indexOf(Math.max(...uses)));
END
open_pages
