#!/usr/bin/env bash
# A chosen row shows its callers and callees, a search finds modules, and the keyboard reaches both and the flame graph.
. "$(dirname "$0")/../lib/html_reports.sh"

build_phases -DROUNDS=1000
fast_graft record calls --in subject --imports --module-include subject --min-instructions 0 -- ./subject 20
write_page
add_report step --callers '^step$'
drive_page <<'END'
const sides = () =>
    ['#callers', '#callees'].map(table => rowsOf(table).map(row => `${row.function} ${row.calls}`).sort());
clickRow('#functions', 'step');
same(sides(), [['crunch 80', 'load 20', 'save 20'], []]);
hasRows('#callers', expected.step.callers.filter(row => row.depth), {function: 'name', total: 'total_ns'});
clickRow('#callers', 'crunch');
same(sides(), [['crunch 40', 'work 40'], ['crunch 40', 'step 80']]);
holds(textOf('#neighbours-status'), `crunch: ${durationText(expectedOf('crunch').total_ns)}`);
slide('#from', one('#from').max - 2);
same(sides(), [[], []]);
one('#whole').click();

press('#functions', 'Home', 'ArrowDown', 'Enter');
holds(textOf('#neighbours-status'), `${namesInTable()[1]}: `);
same(one('#functions [aria-selected] .name').textContent, namesInTable()[1]);

press('#flame', 'ArrowDown', 'ArrowDown');
const heaviest = frameName(0, 1);
holds(textOf('#flame-status'), `${heaviest}; total `);
press('#flame', 'ArrowRight', 'Enter');
holds(textOf('#flame-status'), `Zoomed to ${frameName(0, 1)}`);
same(frameName(0, 1) === heaviest, false);
press('#flame', 'Escape');

const ofLibc = expected.functions.filter(row => row.module.includes('/libc.so')).map(row => row.name);
every('#legend button').find(node => node.textContent === 'libc.so.6').click();
same([one('#search').value, namesInTable()], ['module:"libc.so.6"', ofLibc]);
const [share, depth] = findFrame('usleep');
same([isHighlighted(share, depth), isHighlighted(share, depth - 1)], [true, false]);
searchFor('module:LIBC /^pthread_/');
same(namesInTable().sort(), ['pthread_create', 'pthread_join']);
searchFor('module:"libc"');
same(namesInTable(), []);

// The longest text of a column is not that of its largest number.
const times = new Table('times', [timeColumn('self')], [{self_ns: 1.4e9}, {self_ns: 301e6}]);
one('main').append(times.node);
same([rowsOf('#times'), clippedNumbers()], [[{self: '1.40 s'}, {self: '301.00 ms'}], []]);
END
open_pages
