// The HTML report of `calls` and `samples`: a flame graph, whose data flame_graph.c makes, and a table of functions.
'use strict';

const flame = data.flame;
const isCalls = report.kind === 'calls';
const wholeWeight = flame.totals[0];

const weightText = weight => isCalls ? durationText(weight) : counted(weight, 'samples').join(' ');

// Returns a hue for each module. They are handed out by weight, so that the busiest modules differ.
function huesOfModules() {
    const hues = [28, 205, 125, 54, 170, 2, 232, 85];
    const modules = flame.paths.map(() => ({weight: 0}));
    flame.functions.forEach((index, frame) => {
        if (flame.modules[index] !== null)
            modules[flame.modules[index]].weight += flame.selves[frame];
    });
    [...modules].sort((a, b) => b.weight - a.weight).forEach((module, rank) => module.hue = hues[rank % hues.length]);
    return modules.map(module => module.hue);
}

// Returns a function's colour: its module's hue, varied a little by a hash of its name.
function frameColor(name, hue) {
    if (hue === undefined)
        return 'hsl(215 14% 76%)';
    let hash = 0;
    for (let i = 0; i < name.length; i++)
        hash = Math.imul(hash + name.charCodeAt(i), 0x9e3779b1) >>> 8;
    return `hsl(${hue + hash % 21 - 10} 80% ${64 + (hash >> 8) % 11}%)`;
}

function describeFrame(frame) {
    const index = flame.functions[frame];
    const share = weight => `${weightText(weight)} (${percentText(weight, wholeWeight)})`;
    const lines = [flame.names[index], `total ${share(flame.totals[frame])}`, `self ${share(flame.selves[frame])}`];
    if (flame.calls[frame])
        lines.push(counted(flame.calls[frame], 'calls').join(' '));
    return flame.modules[index] === null ? lines : [...lines, flame.paths[flame.modules[index]]];
}

function stackColumns() {
    if (isCalls)
        return [numberColumn('self', 'self_ns', wholeWeight, durationText),
                numberColumn('total', 'total_ns', wholeWeight, durationText), numberColumn('calls', 'calls')];
    const times = ['self', 'total'].map(title => numberColumn(title, `${title}_ns`, 0, durationText));
    return [numberColumn('self samples', 'self_samples', wholeWeight),
            numberColumn('total samples', 'total_samples', wholeWeight), ...(report.period_ns ? times : [])];
}

function stackTotals() {
    const time = wholeWeight * (isCalls ? 1 : report.period_ns);
    return figures(counted(report[report.kind], report.kind), ...(time ? [[durationText(time), 'in all']] : []),
                   counted(report.functions.length, 'functions'), counted(report.threads, 'threads'));
}

function showStacks() {
    const hues = huesOfModules();
    const colors = flame.names.map((name, index) => frameColor(name, hues[flame.modules[index]]));
    const color = frame => colors[flame.functions[frame]];
    const graph = new FlameGraph(flame, {color, describe: describeFrame, weightText});
    const flameCard = card('Flame graph', [graph.status, graph.reset], graph.scroller);
    if (flame.left_out)
        flameCard.append(note(`The ${countText(flame.left_out)} lightest frames are left out; the table counts them.`));
    if (report.cut_stacks)
        flameCard.append(note(`${counted(report.cut_stacks, 'stacks').join(' ')} cut before the outermost frame.`));
    const lostWhat = isCalls ? 'events and processes that could not be recorded' : 'samples that found no room';
    showReport(stackTotals(), lostWhat, flameCard, functionsCard(stackColumns(), report.functions));
    keepDrawn(() => graph.zoom(graph.focus));
}

showStacks();
