#!/usr/bin/env bash
# Without the recorded build there is only a map of before, and the page says why.
. "$(dirname "$0")/../lib/html_reports.sh"

build_paged -DROUNDS=1000
record_subject counts
build_paged -DROUNDS=2000
write_page
has 'subject: is another build' page.html

rm subject
write_page
drive_page <<'END'
holds(textOf('.warning'), 'subject: No such file');
same(one('#after'), null);
findCell(one('#before canvas'), 'leaf');
same(getComputedStyle(document.body).backgroundColor, 'rgb(18, 21, 26)'); // the dark scheme
END
open_pages --blink-settings=preferredColorScheme=0
