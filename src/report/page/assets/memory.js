// The HTML report of `memory`: the simulated misses by level, function and source line, and a plot of reuse distances.
'use strict';

const LINE_BYTES = 64;
const CHARTED_FUNCTIONS = 12;
const PLOT = {width: 600, height: 300, left: 42, right: 590, top: 20, bottom: 258};

const shape = (tag, attributes, ...children) =>
    fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

// Returns the report's functions, in their order, with the simulator's figures added to each.
function joinFunctions() {
    const joined = new Map();
    for (const row of [...report.functions, ...simulation.functions]) {
        const key = `${row.address} ${row.module}`;
        joined.set(key, {...joined.get(key), ...row});
    }
    return [...joined.values()];
}

const missColumns = () => levels.map(missColumn);

function machineText() {
    const {cores, policy, prefetches, is_physical: isPhysical, warm_up: warmUp} = data.machine;
    const traits = [counted(cores, 'cores').join(' '), `${policy} replacement`, prefetches && 'next-line prefetching',
                    isPhysical && 'physical addresses', warmUp && `a warm-up of ${countText(warmUp)} instructions`];
    return `Simulated with ${traits.filter(Boolean).join(', ')}.`;
}

function levelsCard() {
    const shapeText = level => level.key.endsWith('tlb')
        ? `${level.size / level.line} pages of ${sizeText(level.line)}, ${level.ways} ways`
        : `${sizeText(level.size)} in lines of ${sizeText(level.line)}, ${level.ways} ways`;
    const columns = [
        {title: 'level', value: level => level.title, order: level => levels.indexOf(level), width: '90px'},
        numberColumn('accesses', 'accesses'),
        numberColumn('misses', 'misses'),
        {title: 'rate', value: level => level.misses / (level.accesses || 1), format: rate => percentText(rate, 1)},
        ...partColumns(''),
        {title: 'shape', value: shapeText, width: 'minmax(250px, 1fr)'},
    ];
    return card('Caches and TLBs', [note(machineText(), {id: 'machine'})], new Table('levels', columns, levels).node);
}

function missBars(functions, level) {
    const missesOf = row => row[level.missesKey] ?? 0;
    const rows = functions.filter(row => missesOf(row) && (!search.matches || search.matches(row.name, row.module)))
        .sort((a, b) => missesOf(b) - missesOf(a)).slice(0, CHARTED_FUNCTIONS);
    return rows.flatMap(row => [
        element('div', {class: 'name', title: printable(row.name)}, printable(row.name)),
        element('div', {class: 'bar', style: `width: ${percentText(missesOf(row), missesOf(rows[0]))}`}),
        element('div', {class: 'number'}, `${countText(missesOf(row))} (${percentText(missesOf(row), level.misses)})`),
    ]);
}

function missesCard(functions) {
    const bars = element('div', {id: 'misses', class: 'bars'});
    const draw = () => bars.replaceChildren(...missBars(functions, levels[select.selectedIndex]));
    const select = chooser('Level', levels.map(level => level.title), draw);
    select.selectedIndex = dataLevel;
    search.listeners.push(draw);
    draw();
    return card('The most misses', [select], bars);
}

// The histogram of reuse distances. Bucket k holds the distances below 2^k lines that no earlier bucket holds. One more
// bar, set apart, shows the first uses.
class ReusePlot {
    constructor() {
        this.buckets = report.reuse_distances;
        this.firstUses = report.footprint.data.lines;
        this.whole = sum(this.buckets.map(bucket => bucket.uses)) + this.firstUses || 1;
        this.step = (PLOT.right - PLOT.left) / (this.buckets.length + 2);
    }

    x(bucket) {
        return PLOT.left + (bucket + 0.5) * this.step;
    }

    y(uses) {
        return PLOT.bottom - (PLOT.bottom - PLOT.top) * uses / this.whole;
    }

    label(x, y, text, anchor = 'middle') {
        return shape('text', {x, y, 'text-anchor': anchor}, text);
    }

    axes() {
        const shares = [0, 25, 50, 75, 100].flatMap(share => {
            const y = this.y(this.whole * share / 100);
            return [shape('line', {class: 'rule', x1: PLOT.left, x2: PLOT.right, y1: y, y2: y}),
                    this.label(PLOT.left - 6, y + 4, `${share}%`, 'end')];
        });
        const stride = Math.ceil(this.buckets.length / 9);
        const sizes = this.buckets.flatMap(({below}, i) =>
            i % stride ? [] : [this.label(this.x(i), PLOT.bottom + 15, sizeText(below * LINE_BYTES))]);
        return [...shares, ...sizes, this.label(this.x(this.buckets.length + 1), PLOT.bottom + 15, 'first'),
                this.label(PLOT.width / 2, PLOT.height - 5, 'other data touched since a line’s last use: less than')];
    }

    bar(place, uses, lines) {
        const width = 0.8 * this.step;
        const height = Math.max(PLOT.bottom - this.y(uses), uses ? 1 : 0);
        const box = {x: this.x(place) - width / 2, width};
        const bar = shape('g', {}, shape('rect', {...box, y: PLOT.top, height: PLOT.bottom - PLOT.top, opacity: 0}),
                          shape('rect', {...box, class: 'bucket', y: PLOT.bottom - height, height}));
        addTip(bar, () => [`${countText(uses)} uses (${percentText(uses, this.whole)})`, ...lines]);
        return bar;
    }

    bars() {
        const points = [];
        let sofar = 0;
        const bars = this.buckets.map(({below, uses}, i) => {
            sofar += uses;
            points.push(`${this.x(i)},${this.y(sofar)}`);
            return this.bar(i, uses, [`distance below ${countText(below)} lines`,
                                      `${percentText(sofar, this.whole)} up to here`]);
        });
        return [...bars, this.bar(this.buckets.length + 1, this.firstUses, ['the first use of a line']),
                shape('polyline', {class: 'cumulative', points: points.join(' ')})];
    }

    capacities() {
        return levels.filter(level => ['l1d', 'l2', 'll'].includes(level.key)).flatMap(level => {
            const bucket = Math.log2(level.size / LINE_BYTES);
            const x = this.x(bucket + 0.5);
            return bucket < 0 || bucket >= this.buckets.length ? [] : [
                shape('line', {class: 'capacity', x1: x, x2: x, y1: PLOT.top - 4, y2: PLOT.bottom}),
                this.label(x, PLOT.top - 8, `${level.title}, ${sizeText(level.size)}`),
            ];
        });
    }
}

function reuseCard() {
    const plot = new ReusePlot();
    const attributes = {id: 'reuse', viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, 'aria-label': 'Reuse distances'};
    return card('Reuse distances', [note('Shares of the uses of data; the line adds them up.')],
                shape('svg', attributes, ...plot.axes(), ...plot.capacities(), ...plot.bars()));
}

function linesCard() {
    if (!simulation.lines.length)
        return card('Misses by source line', [note('The recorded files have no debug information.')]);
    const lines = simulation.lines.map(line => ({...line, name: `${baseName(line.file)}:${line.line}`}));
    const places = [{...functionColumn, title: 'line', width: 'minmax(200px, 2fr)'},
                    {title: 'file', value: line => line.file, width: 'minmax(90px, 3fr)'}];
    const table = new Table('lines', [...places, ...missColumns()], lines);
    table.sort(places.length + dataLevel, true);
    return tableCard('Misses by source line', table);
}

function showMemory() {
    const functions = joinFunctions();
    const accesses = ['instructions', 'loads', 'stores'];
    const totals = figures(...accesses.map(key => counted(report[key], key)),
                           [sizeText(report.footprint.code.bytes), 'of code'],
                           [sizeText(report.footprint.data.bytes), 'of data'],
                           counted(report.threads.length, 'threads'), counted(report.gaps, 'gaps'));
    const columns = [...accesses.map(key => numberColumn(key, key, report[key])), ...missColumns()];
    showReport(totals, 'runs of instructions that found no room, and processes that could not record',
               element('div', {class: 'pair'}, missesCard(functions), reuseCard()), levelsCard(),
               ...dataCards(), ...(report.threads.length > 1 ? [sharingCard()] : []),
               functionsCard(columns, functions, 'Accesses and misses by function'), callersCard(), linesCard(),
               instructionsCard());
}

showMemory();
