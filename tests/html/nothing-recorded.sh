#!/usr/bin/env bash
# A recording with nothing in it gives a page that says so, and what was lost.
# labels: slow long
. "$(dirname "$0")/../lib/html_reports.sh"

build_paged -DROUNDS=1
for kind in counts calls memory samples; do
    fast_graft record $kind -o full.data -- ./subject
    mkdir $kind.data
    cp full.data/recording $kind.data
    [[ $kind == samples ]] || touch $kind.data/lost-{1,2}
    write_page $kind.data
    drive_page <<'END'
const warnings = every('.warning').map(node => node.textContent.split(':')[0]);
same(warnings, [...(expected.kind === 'samples' ? [] : ['2 lost']), 'Nothing was recorded.']);
searchFor('anything');
END
done
open_pages
