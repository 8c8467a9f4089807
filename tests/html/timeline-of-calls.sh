#!/usr/bin/env bash
# The timeline has each thread's calls, and the figures of a range are those of `report --from --until`.
. "$(dirname "$0")/../lib/html_reports.sh"

build_phases
record_subject calls 200
write_page
worker=$(page_data | jq '[.timeline.threads[].thread] | max')
add_range early 0.02 0.4
add_range most 0.01 0.99
add_range late 0.99 1
add_range worker 0.01 0.99 --thread "$worker"
drive_page <<'END'
const columns = {function: 'name', self: 'self_ns', total: 'total_ns', calls: 'calls'};
const percentiles = {...columns, p50: 'p50_ns', p99: 'p99_ns', max: 'max_ns'};
const spread = {function: 'name', lowest: 'lowest_ns', mean: 'mean_ns', highest: 'highest_ns', threads: 'threads'};
const uneven = report => report.thread_imbalance.filter(row => row.highest_ns > row.mean_ns);
hasRows('#functions', expected.functions, percentiles);
hasRows('#imbalance-threads', uneven(expected), spread);
same([every('#tracks button[aria-expanded=true]').length, clippedNumbers()], [3, []]);

for (const report of [expected.early, expected.late, expected.most]) {
    one('#whole').click();
    chooseRange(report.range);
    hasRows('#functions', report.functions, columns);
    holds(frameTip(0.5, 0)[1], `total ${durationText(sum(report.functions.map(row => row.self_ns)))}`);
}
hasRows('#imbalance-threads', uneven(expected.most), spread);
choose('#thread', every('#thread option').pop().value);
hasRows('#functions', expected.worker.functions, columns);
holds(textOf('#range-flags'), ` --thread ${Number.parseInt(one('#thread').value)}`);
press('#thread', 'Escape');
hasRows('#functions', expected.functions, percentiles);

const [share, depth] = findBar(0, 'save');
holds(tipAt(...trackPlace(0, share, depth))[1], `${durationText(expectedOf('save').total_ns)}, from `);
searchFor('save');
same(colorAt(...trackPlace(0, share + 0.004, depth)).join(), HIGHLIGHT);
searchFor('');
dragOver(0, share + 0.01, 1);
same(['save', 'load', 'work'].map(name => namesInTable().includes(name)), [true, false, false]);
one('#zoom-to-range').click();
same(tipAt(...trackPlace(0, 0.01, depth))[0], 'save');
one('#whole').click();
dragOver(0, share, share, depth);
same(rowsOf('#functions').find(row => row.function === 'save').total, durationText(expectedOf('save').total_ns));

one('#tracks button').click();
same([one('#tracks button').ariaExpanded, trackPlace(0, 0, 0)[0].clientHeight], ['false', 24]);
END

write_page --by thread --function '^(work|save)$' --depth 2 2>/dev/null
add_range most 0.01 0.9 --function '^(work|save)$' --depth 2
drive_page <<'END'
holds(textOf('#left-out'), `left out ${expected.filtered} of the calls`);
chooseRange(expected.most.range);
hasRows('#functions', expected.most.functions, {function: 'name', self: 'self_ns', total: 'total_ns', calls: 'calls'});
holds(frameName(0.5, 1), 'thread ');
same(every('.warning'), []);
END

# shellcheck disable=SC2016
fast_graft record calls --in subject --min-instructions 0 -- \
    sh -c 'for rank in 0 1; do OMPI_COMM_WORLD_RANK=$rank ./subject $((20 + 80 * rank)) & done; wait'
write_page --by rank
add_range most 0.01 0.99
drive_page <<'END'
const spread =
    {function: 'name', lowest: 'lowest_ns', mean: 'mean_ns', highest: 'highest_ns', 'at rank': 'slowest_rank'};
const uneven = report => report.imbalance.filter(row => row.highest_ns > row.mean_ns);
hasRows('#imbalance-ranks', uneven(expected), spread);
chooseRange(expected.most.range);
hasRows('#imbalance-ranks', uneven(expected.most), spread);
holds(frameName(0, 1), 'rank ');
same(frameName(0, 1) <= frameName(0.999, 1), true);
holds(textOf('#tracks'), 'rank 1: ');
END
open_pages
