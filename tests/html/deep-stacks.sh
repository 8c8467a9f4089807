#!/usr/bin/env bash
# The flame graph scrolls and zooms to the end of a stack of 5,000 calls, under a frame for its thread.
# labels: slow long
. "$(dirname "$0")/../lib/html_reports.sh"

build_paged
record_subject calls 5000
write_page --by thread
drive_page <<'END'
tableEquals('#functions', expected.functions, {function: 'name', calls: 'calls'});
holds(frameName(0.5, 1), `thread ${expected.groups[0].thread} `);
const last = findFrame('main')[1] + 5001;
scrollDown('#flame', 1e9);
same([frameName(0.1, last - 1), frameName(0.1, last), frameTip(0.1, last)[3]], ['descend', 'leaf', '1 call']);
same(colorAt(...flamePlace(0.1, last))[3], 255);
clickFrame(0.1, last);
holds(textOf('#flame-status'), 'Zoomed to leaf');
same(frameName(0.999, last), 'leaf');
END
open_pages
