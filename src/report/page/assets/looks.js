// How the reports of `calls` and `samples` word weights and colour functions, and the legend that explains the colours.
//
// A *graph* here is the flame graph's or the timeline's data, which both list functions as function_list.c does.
'use strict';

const isCalls = report.kind === 'calls';
const weightText = weight => isCalls ? durationText(weight) : counted(weight, 'samples').join(' ');

// A *paint* is what one entry of the legend stands for. That of a module has a `hue`, and the others a fixed `color`.
const NO_CODE = {label: 'no module', color: 'hsl(215 14% 76%)'};
const OTHER_MODULES = {label: 'other modules', color: 'hsl(32 28% 68%)'};
const OFF_CPU = {
    waiting: {label: '[waiting]', query: '[waiting]', color: 'hsl(0 0% 60%)', title: 'Blocked or asleep'},
    runnable: {label: '[runnable]', query: '[runnable]', color: 'hsl(355 88% 66%)', title: 'Ready, but without a CPU'},
};

// Violet is too dark for black letters unless it is lighter than the other hues.
const lightnessOf = hue => hue > 230 ? 76 : 64;

// Returns the paints of the busiest modules, by path.
function paintsOfModules(flame) {
    const hues = [28, 205, 125, 54, 170, 250, 85];
    const weights = new Map();
    flame.functions.forEach((index, frame) => {
        const path = modulePath(flame, index);
        if (path)
            weights.set(path, (weights.get(path) ?? 0) + flame.selves[frame]);
    });
    return new Map([...weights].sort((a, b) => b[1] - a[1]).slice(0, hues.length).map(([path], rank) => [path, {
        label: baseName(path), query: `module:${JSON.stringify(baseName(path))}`, title: path, hue: hues[rank],
        color: `hsl(${hues[rank]} 80% ${lightnessOf(hues[rank]) + 2}%)`,
    }]));
}

const modulePaints = paintsOfModules(data.flame);
const allPaints = [...modulePaints.values(), OTHER_MODULES, NO_CODE, OFF_CPU.runnable, OFF_CPU.waiting];

function paintOf(graph, index) {
    const path = modulePath(graph, index);
    return OFF_CPU[graph.sorts[index]] ?? (path ? modulePaints.get(path) ?? OTHER_MODULES : NO_CODE);
}

// Returns a function's colour: its module's hue, varied a little by a hash of its name.
function functionColor(graph, index) {
    const {hue, color} = paintOf(graph, index);
    if (hue === undefined)
        return color;
    const name = graph.names[index];
    let hash = 0;
    for (let i = 0; i < name.length; i++)
        hash = Math.imul(hash + name.charCodeAt(i), 0x9e3779b1) >>> 8;
    return `hsl(${hue + hash % 21 - 10} 80% ${lightnessOf(hue) + (hash >> 8) % 11}%)`;
}

// An entry that has a query is a button, which searches for what it stands for.
function legendEntry({label, query, color, title}) {
    const swatch = element('span', {class: 'swatch', style: `background: ${color}`});
    if (!query)
        return element('span', {}, swatch, label);
    const entry = button({title: printable(title), 'aria-pressed': false}, swatch,
                         () => setSearch(search.box.value === query ? '' : query));
    search.listeners.push(() => entry.setAttribute('aria-pressed', search.box.value === query));
    return fill(entry, {}, [printable(label)]);
}

function legend() {
    const used = new Set(data.flame.functions.map(index => paintOf(data.flame, index)));
    return element('div', {id: 'legend', class: 'key', role: 'group', 'aria-label': 'Legend'},
                   ...allPaints.filter(paint => paint !== NO_CODE && used.has(paint)).map(legendEntry));
}

// The keys that name a function in the rows of tables.
const functionRow = (graph, index) =>
    ({name: graph.names[index], module: modulePath(graph, index), address: graph.addresses[index]});
