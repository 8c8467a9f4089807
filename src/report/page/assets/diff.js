// The HTML report of `graft diff`: a differential flame graph, whose data diff_graph.c makes, and a table of functions.
// A stack frame's width is its weight on one side, and its colour says how that changed.
'use strict';

const flame = data.flame;
const mainMeasure = data.measures[0];

const figureText = (measure, value) => measure.is_time ? durationText(value) : countText(value);
const weightText = weight => figureText(mainMeasure, weight);
const changeText = (measure, change) => ['−', '', '+'][Math.sign(change) + 1] + figureText(measure, Math.abs(change));

function comparisonText(before, after) {
    const ratio = before ? ` (${after < before ? '−' : '+'}${percentText(Math.abs(after - before), before)})` : '';
    return `${weightText(before)} → ${weightText(after)}: ${changeText(mainMeasure, after - before)}${ratio}`;
}

// `change` runs from -1, for a weight that is gone, to 1, for one that is new.
function changeColor(change) {
    const strength = Math.abs(change) ** 0.7;
    return `hsl(${change > 0 ? 4 : 215} ${Math.round(90 * Math.sqrt(strength))}% ${Math.round(86 - 22 * strength)}%)`;
}

function frameColor(frame) {
    const [before, after] = [flame.old.totals[frame], flame.new.totals[frame]];
    return changeColor((after - before) / (Math.max(before, after) || 1));
}

function describeFrame(frame) {
    const index = flame.functions[frame];
    const compare = weights => comparisonText(flame.old[weights][frame], flame.new[weights][frame]);
    return [flame.names[index], `total ${compare('totals')}`, `self ${compare('selves')}`, flame.modules[index]]
        .filter(Boolean);
}

function changeLegend() {
    const ramp = `background: linear-gradient(to right, ${[-1, -0.5, 0, 0.5, 1].map(changeColor).join(', ')})`;
    return element('div', {class: 'legend note'}, 'gone', element('div', {class: 'ramp', style: ramp}), 'new');
}

function diffColumns() {
    const figure = (row, side, measure) => row[side]?.[measure.key] ?? 0;
    const sideColumn = side => ({title: side, value: row => figure(row, side, mainMeasure), format: weightText});
    const [first, ...others] = data.measures.map(measure => {
        const value = row => figure(row, 'new', measure) - figure(row, 'old', measure);
        return {
            title: `change in ${measure.title}`, value, order: row => Math.abs(value(row)),
            format: change => changeText(measure, change),
        };
    });
    return [first, sideColumn('old'), sideColumn('new'), ...others];
}

function diffWarnings() {
    const losses = ['old', 'new'].filter(side => report[side].lost).map(
        side => warning(`${countText(report[side].lost)} lost in the ${side} recording, whose figures are too low.`));
    const unmatched = `${counted(report.unmatched, 'unnamed functions').join(' ')} on one side only may be the same ` +
        'code at another address.';
    return report.unmatched ? [...losses, warning(unmatched)] : losses;
}

function showDiff() {
    const graph = new FlameGraph({...flame, totals: flame.new.totals},
                                 {color: frameColor, describe: describeFrame, weightText});
    const widths = chooser('Widths', ['Widths of the new recording', 'Widths of the old recording'],
                           index => graph.setTotals((index ? flame.old : flame.new).totals));
    const flameCard = card('Differential flame graph', [graph.status, changeLegend(), widths, graph.reset],
                           graph.scroller);
    if (flame.left_out)
        flameCard.append(note(`The ${countText(flame.left_out)} lightest frames are left out; the table counts them.`));
    const totals = figures([weightText(report.old.total), `old ${mainMeasure.title}`],
                           [weightText(report.new.total), `new ${mainMeasure.title}`],
                           [changeText(mainMeasure, report.new.total - report.old.total), 'change'],
                           counted(report.functions.length, 'functions'));
    data.recording = `${report.old.recording} → ${report.new.recording}`;
    showReport(totals, '', ...diffWarnings(), flameCard, functionsCard(diffColumns(), report.functions));
    keepDrawn(() => graph.zoom(graph.focus));
}

showDiff();
