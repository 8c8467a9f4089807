#!/usr/bin/env bash
# A perf.data gives the page of `samples`, and is never overwritten by it.
# labels: slow long
. "$(dirname "$0")/../lib/html_reports.sh"

sample() { perf record -q --no-buildid-cache -e cpu-clock:u -F 500 --call-graph dwarf,1024 -o perf.data "$@"; }

build_paged
sample ./subject || skip "perf events are forbidden here"
expect_error 1 'perf.data: is the recording' graft report perf.data --html perf.data
write_page perf.data
drive_page <<'END'
holds(frameTip(...findFrame('heavy'))[1], `total ${withCommas(expectedOf('heavy').total_samples)} samples`);
findBar(0, 'heavy');
END

sample --no-timestamp --per-thread ./subject
write_page perf.data
drive_page <<'END'
holds(textOf('#timeline-status'), 'These samples have no times');
findFrame('heavy');
END
open_pages
