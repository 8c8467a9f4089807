#!/usr/bin/env bash
# A page names nothing to load, and its policy forbids every request: even one for data that needs no network.
. "$(dirname "$0")/../lib/html_reports.sh"

build_paged -DROUNDS=1000
record_subject calls
write_page
drive_page <<'END'
same(every('[src], [href]'), []);
const request = new XMLHttpRequest();
request.open('GET', 'data:,text', false);
request.send();
END
(open_pages) 2>/dev/null && fail 'the request went through'
has "CONSOLE.*data:,text.*Content Security Policy.*default-src 'none'" log
