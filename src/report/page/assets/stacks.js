// The HTML report of `calls` and `samples`. It puts the parts together, and has them show one *excerpt*: the whole
// recording, or the range that is chosen on the timeline.
'use strict';

const wholeRecording = {flame: data.flame, functions: report.functions, imbalance: data.imbalance};
const countedText = (count, plural) => counted(count, plural).join(' ');

function describeFrame(flame, frame) {
    const index = flame.functions[frame];
    const share = weight => `${weightText(weight)} (${percentText(weight, flame.totals[0])})`;
    const lines = [flame.names[index], `total ${share(flame.totals[frame])}`, `self ${share(flame.selves[frame])}`];
    if (flame.calls[frame])
        lines.push(countedText(flame.calls[frame], 'calls'));
    return flame.modules[index] === null ? lines : [...lines, modulePath(flame, index)];
}

const timeColumn = (title, whole = 0) => numberColumn(title, `${title}_ns`, whole, durationText);

// The time of threads that only wait comes last, as in the printed report. Cells have no percentiles.
function callColumns(whole, isRange) {
    const self = {...timeColumn('self', whole), order: row => row.self_ns - (row.idle_self_ns ?? 0)};
    return [self, timeColumn('total', whole), numberColumn('calls', 'calls'),
            ...isRange ? [] : ['p50', 'p99', 'max'].map(title => timeColumn(title))];
}

function sampleColumns(whole) {
    const isWall = report.functions.some(row => 'waiting_ns' in row);
    const times = ['self', 'total', ...isWall ? ['waiting', 'runnable'] : []].map(title => timeColumn(title));
    return [numberColumn('self samples', 'self_samples', whole), numberColumn('total samples', 'total_samples', whole),
            ...report.period_ns ? times : []];
}

const functionColumns = ({flame, isRange}) =>
    [functionColumn, moduleColumn, ...(isCalls ? callColumns : sampleColumns)(flame.totals[0], isRange)];

// `members` is 'threads' or 'ranks'.
function imbalanceColumns(members) {
    const format = isCalls || report.period_ns ? weight => durationText(weight * cellUnit) : countText;
    const excess = row => row.highest - row.mean;
    return [functionColumn, moduleColumn, {title: 'excess', value: excess, format},
            ...['lowest', 'mean', 'highest'].map(title => numberColumn(title, title, 0, format)),
            {title: 'over mean', value: row => row.mean && 100 * excess(row) / row.mean,
             format: share => `${share.toFixed(1)}%`},
            numberColumn(members, 'members'), numberColumn(`at ${members.slice(0, -1)}`, 'slowest', 0, String)];
}

function stackTotals() {
    const time = data.flame.totals[0] * (isCalls ? 1 : report.period_ns);
    const totals = figures(counted(report[report.kind], report.kind), ...(time ? [[durationText(time), 'in all']] : []),
                           counted(report.functions.length, 'functions'), counted(report.threads, 'threads'));
    const onPurpose = data.left_out.map(line => note(line.replace(/\.?$/, '.')));
    const idle = `${countedText(report.idle_threads, 'idle threads')} only waited; that time is sorted last.`;
    return element('div', {class: 'stack'}, totals, ...report.idle_threads ? [note(idle)] : [],
                   ...onPurpose.length ? [element('div', {id: 'left-out'}, ...onPurpose)] : []);
}

function missingTimeline() {
    const reason = isCalls ?
        'This recording was made with --summary, which keeps totals and no timeline.' :
        'These samples have no times, so there is no timeline. Record again, with perf adding --timestamp.';
    return card('Timeline', [note(reason, {id: 'timeline-status'})]);
}

// What the figures of an excerpt lack.
function caveatsOf({flame, unplaced, isRange}) {
    const lightCells = () => `The page leaves out what a stack did in a slice of ${exactTime(timeline.slice_length)} ` +
        `if that is ${weightText(Math.round(timeline.cells.heaviest_left_out / cellUnit))} or less. So the figures ` +
        `of a range are lower bounds, and ${percentText(unplaced, flame.totals[0])} of this one is only in its ` +
        "callers' totals.";
    return [
        flame.left_out && `The ${countText(flame.left_out)} lightest frames are left out, here and among the callers ` +
            'and callees; the table of functions counts them.',
        !isRange && report.cut_stacks && `${countedText(report.cut_stacks, 'stacks')} cut before the outermost frame.`,
        isRange && timeline.cells.left_out && lightCells(),
    ].filter(Boolean).map(text => note(text));
}

class StacksReport {
    constructor() {
        const color = frame => functionColor(this.graph.flame, this.graph.flame.functions[frame]);
        const describe = frame => describeFrame(this.graph.flame, frame);
        this.graph = new FlameGraph(data.flame, {color, describe, weightText});
        this.caveats = element('div', {id: 'caveats'}, ...caveatsOf(wholeRecording));
        this.neighbours = new Neighbours();
        this.neighbours.setFlame(data.flame);
        const options = {choose: row => this.neighbours.choose(row)};
        this.functions = new Table('functions', functionColumns(wholeRecording), report.functions, 2, options);
        this.imbalance = ['ranks', 'threads'].filter(members => data.imbalance[members].length).map(members => ({
            members,
            table: new Table(`imbalance-${members}`, imbalanceColumns(members), data.imbalance[members], 2, options),
        }));
        this.chart = timeline && new TimelineChart(range => this.show(range ? excerptOfRange(range) : wholeRecording));
        this.scopes = [];
    }

    // A card whose title says whether it shows a range.
    excerptCard(title, ...rest) {
        this.scopes.push(element('span', {class: 'scope', hidden: ''}, ' of the range'));
        return card(element('span', {}, title, this.scopes.at(-1)), ...rest);
    }

    cards() {
        const {graph, chart, functions} = this;
        const timelineCard = chart?.node ?? missingTimeline();
        const imbalance = this.imbalance.map(({members, table}) => this.excerptCard(
            `Imbalance between the ${members}`, [note('Of self time. The excess is the highest less the mean.')],
            table.node));
        const flameCard =
            this.excerptCard('Flame graph', [graph.status, graph.reset], legend(), graph.scroller, this.caveats);
        if (timeline?.bars.left_out)
            timelineCard.append(note(`${isCalls ? 'Calls' : 'Frames'} of up to ` +
                `${durationText(timeline.bars.heaviest_left_out)} have no bars. A pale band shows the busiest ` +
                `function of each ${exactTime(timeline.slice_length)} in their place.`));
        return [timelineCard, flameCard, this.excerptCard('Functions', [functions.status], functions.node),
                this.neighbours.node, ...imbalance.map(node => fill(node, {class: 'card imbalance'}, []))];
    }

    show(excerpt) {
        this.scopes.forEach(scope => scope.hidden = !excerpt.isRange);
        this.graph.setFlame(excerpt.flame);
        this.caveats.replaceChildren(...caveatsOf(excerpt));
        this.functions.replace(functionColumns(excerpt), excerpt.functions);
        this.neighbours.setFlame(excerpt.flame);
        for (const {members, table} of this.imbalance)
            table.replace(imbalanceColumns(members), excerpt.imbalance[members]);
    }
}

function showStacks() {
    const parts = new StacksReport();
    const lostWhat = isCalls ? 'events and processes that could not be recorded' : 'samples that found no room';
    showReport(stackTotals(), lostWhat, ...parts.cards());
    if (!report.functions.length)
        return;
    keepDrawn(() => {
        parts.chart?.draw();
        parts.graph.zoom(parts.graph.focus);
    });
}

showStacks();
