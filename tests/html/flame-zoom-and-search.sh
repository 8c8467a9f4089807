#!/usr/bin/env bash
# A click zooms the flame graph to a frame, and a search marks frames and adds up their samples.
# labels: slow long
. "$(dirname "$0")/../lib/html_reports.sh"

build_paged
fast_graft record samples -- ./subject
write_page
drive_page <<'END'
const [share, depth] = findFrame('light');
holds(frameTip(share, depth)[1], `total ${withCommas(expectedOf('light').total_samples)} samples`);
same([frameName(0.1, depth - 1), frameName(0.1, depth)], ['main', 'heavy']);
tableEquals('#functions', expected.functions, {function: 'name', 'total samples': 'total_samples'});

searchFor('LIGHT');
same([isHighlighted(share, depth), isHighlighted(0.1, depth), namesInTable()], [true, false, ['light']]);
searchFor('/^(heavy|light|leaf)$/');
const matched = expectedOf('heavy').total_samples + expectedOf('light').total_samples;
holds(textOf('#flame-status'), `Matches: ${withCommas(matched)} samples`);
searchFor('/(/');
same(one('#search').ariaInvalid, 'true');
searchFor('light');

clickFrame(share, depth);
same([0.01, 0.99].map(place => frameName(place, depth)), ['light', 'light']);
same([isHighlighted(0.1, depth), frameName(0.5, depth - 1)], [true, 'main']);
one('#reset').click();
same(frameName(0.1, depth), 'heavy');
END
open_pages
