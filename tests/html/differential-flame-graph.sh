#!/usr/bin/env bash
# The flame graph of a diff colours what grew and what shrank, and takes its widths from either side.
# labels: slow long
. "$(dirname "$0")/../lib/html_reports.sh"

gcc -O1 "$tests/diff/versions.c" -o before
gcc -O1 -DSECOND "$tests/diff/versions.c" -o after
for kind in counts calls; do
    for version in before after; do fast_graft record $kind --in $version -o $version.$kind -- ./$version 1000000; done
    graft diff before.$kind after.$kind --html page.html | has '^Wrote page.html'
    fast_graft diff before.$kind after.$kind --json >expected.json
    drive_page <<'END'
const redOverBlue = name => {
    const [red, , blue] = colorAt(...flamePlace(...findFrame(name)));
    return Math.sign(red - blue);
};
same(namesInTable(), expected.functions.map(row => row.name));
if (expected.kind === 'counts') {
    same(['grows', 'steady', 'added'].map(redOverBlue), [1, 0, 1]);
    const {old: before, new: after} = expectedOf('grows');
    holds(frameTip(...findFrame('grows'))[1], `${withCommas(before.instructions)} → ${withCommas(after.instructions)}`);
    choose('select', 'Widths of the old recording');
    same(redOverBlue('removed'), -1);
} else {
    same(data.flame.new.totals[0], expected.new.total);
    same(data.flame.functions.filter(index => data.flame.names[index] === 'grows').length, 1);
}
END
done

# Threads that only wait take no width.
gcc -O2 -D_GNU_SOURCE -pthread "$tests/calls/pool.c" -o pool
fast_graft record calls --in pool -o pool.calls -- ./pool
graft diff pool.calls pool.calls --html page.html
fast_graft report pool.calls --json >expected.json
drive_page <<'END'
same(data.flame.new.totals[0], expected.functions.reduce((sum, row) => sum + row.self_ns - (row.idle_self_ns ?? 0), 0));
same(['task', 'listener'].map(name => data.flame.functions.includes(data.flame.names.indexOf(name))), [true, false]);
END
open_pages
