#!/usr/bin/env bash
# Samples have the timeline too. A range counts them as `report --from --until` does, and time off the CPU has colours
# of its own.
# labels: slow long
. "$(dirname "$0")/../lib/html_reports.sh"

build_phases
fast_graft record samples --wall -- ./subject 1500
for filter in '' '--function ^(main|work)$ --depth 2'; do
    read -ra flags <<<"$filter"
    write_page "${flags[@]}" 2>/dev/null
    add_range part 0.1 0.9 "${flags[@]}"
    drive_page <<'END'
const columns = {
    function: 'name', 'self samples': 'self_samples', 'total samples': 'total_samples', waiting: 'waiting_ns',
    runnable: 'runnable_ns',
};
chooseRange(expected.part.range);
holds(frameTip(0.5, 0)[1], `total ${withCommas(expected.part.samples)} samples`);
same(textOf('#functions-status'), String(expected.part.functions.length));
searchFor('/^(main|work|step|crunch|spin|.waiting.)$/');
hasRows('#functions', expected.part.functions.filter(row => search.matches(row.name)), columns);
searchFor('');
one('#whole').click();

const entry = every('#legend button').find(node => node.textContent === '[waiting]');
const color = getComputedStyle(entry.firstChild).backgroundColor.match(/\d+/g).map(Number);
same(colorAt(...flamePlace(...findFrame('[waiting]').map((place, i) => i ? place : place + 0.001))).slice(0, 3), color);
const shares = Array.from({length: 200}, (_, i) => i / 200);
same(shares.some(share => colorAt(...trackPlace(0, share, -1)).join() === `${color},255`), true);
every('#tracks button[aria-expanded=false]').forEach(toggle => toggle.click());
findBar(0, 'main');
entry.click();
same(namesInTable(), ['[waiting]']);
END
done
open_pages
