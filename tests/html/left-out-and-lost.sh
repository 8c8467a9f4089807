#!/usr/bin/env bash
# A summary's page says that it has no timeline, and what was left out on purpose is not shown as lost.
# labels: slow long
. "$(dirname "$0")/../lib/html_reports.sh"

build_phases -DROUNDS=10
fast_graft record calls --summary --in subject --min-instructions 0 -- ./subject 20
write_page
drive_page <<'END'
holds(textOf('#timeline-status'), 'made with --summary');
same(every('#tracks, #left-out, .warning'), []);
hasRows('#functions', expected.functions, {function: 'name', calls: 'calls', p99: 'p99_ns', max: 'max_ns'});
same(clippedNumbers(), []);
clickRow('#functions', 'load');
same(rowsOf('#callees').map(row => [row.function, row.calls]), [['step', '20']]);
END

fast_graft record calls --min-time 20ms --in subject --min-instructions 0 -- ./subject 20
write_page
drive_page <<'END'
holds(textOf('#left-out'), `${expected.left_out.min_time} calls left out on purpose`);
same(every('.warning'), []);
findBar(0, 'save');
END
sed -i 's/"lost":0/"lost":7/' page.html
drive_page <<'END'
holds(textOf('.warning'), '7 lost');
same(textOf('#left-out').includes('lost'), false);
END
open_pages
