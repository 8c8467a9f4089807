// The HTML report of `counts`, from the data of heat_map.c. It shows each file's code as a grid of cells, before and
// after optimizing, and the blocks of its hottest functions. Heat is the number of bytes of code that were executed.
// Both sides have the same cell size and the same colours, so that they can be compared.
'use strict';

const LINE_BYTES = 64;
const PAGE_BYTES = 4096;
const COLUMNS = 96;
const MAX_ROWS = 64; // of the original code
const HEAT_DECADES = 5;
const COVERED_SHARE = 0.99;
const VISIBLE_SHARE = 0.00005; // a region whose share rounds to zero gets no grid
const STRIP_HEIGHT = 13;
const PART_NAMES = ['hot', 'warm', 'cold'];

function heatRamp() {
    return darkScheme.matches ? ['#3d3566', '#7b2f8a', '#cc4168', '#f88c3c', '#fcf0a0']
                              : ['#fbeab4', '#fdc05e', '#f47b36', '#d02f3a', '#5c0a3c'];
}

// Returns a function from heat to colour, on a logarithmic scale that ends at `hottest`.
function heatScale(hottest) {
    const channels = color => [1, 3, 5].map(offset => parseInt(color.substr(offset, 2), 16));
    const stops = heatRamp().map(channels);
    const idle = styleValue('--idle');
    return heat => {
        if (!heat)
            return idle;
        const place = Math.max(0, 1 + Math.log10(heat / hottest) / HEAT_DECADES) * (stops.length - 1);
        const stop = Math.min(Math.floor(place), stops.length - 2);
        const mixed = stops[stop].map((low, i) => Math.round(low + (stops[stop + 1][i] - low) * (place - stop)));
        return `rgb(${mixed.join(' ')})`;
    };
}

// Decodes the flat array of cache lines that lines_json in heat_map.c makes.
function decodeLines(numbers) {
    const lines = [];
    for (let i = 0, line = 0; i < numbers.length; i += 3) {
        line += numbers[i];
        lines.push({address: line * LINE_BYTES, heat: numbers[i + 1], row: numbers[i + 2]});
    }
    return lines;
}

function heatBy(lines, keyOf) {
    const heats = new Map();
    for (const line of lines)
        heats.set(keyOf(line), (heats.get(keyOf(line)) ?? 0) + line.heat);
    return heats;
}

// The fewest aligned blocks of `unit` bytes that together hold COVERED_SHARE of the heat.
function workingSet(lines, unit) {
    const heats = Float64Array.from(heatBy(lines, line => Math.floor(line.address / unit)).values()).sort();
    let count = 0;
    for (let missing = COVERED_SHARE * sum(heats); missing > 0 && count < heats.length; count++)
        missing -= heats[heats.length - 1 - count];
    return count;
}

// A range of addresses, drawn as a grid of cells.
class Region {
    constructor(title, [start, end], lines, cellBytes, wholeHeat) {
        this.start = start - start % cellBytes;
        this.cellBytes = cellBytes;
        this.wholeHeat = wholeHeat;
        this.cells = Array.from({length: Math.ceil((end - this.start) / cellBytes)}, () => ({heat: 0, lines: []}));
        for (const line of lines) {
            const cell = this.cells[Math.floor((line.address - this.start) / cellBytes)];
            if (cell) {
                cell.heat += line.heat;
                cell.lines.push(line);
            }
        }
        const heat = sum(this.cells.map(cell => cell.heat));
        const caption = `${title}: ${sizeText(end - start)} at ${addressText(start)}, ` +
                        `${percentText(heat, wholeHeat)} of the heat`;
        this.canvas = element('canvas', {role: 'img', 'aria-label': caption});
        this.nodes = heat > VISIBLE_SHARE * wholeHeat ? [note(caption), this.canvas] : [note(caption)];
        addTip(this.canvas, (x, y) => this.describe(x, y));
    }

    describe(x, y) {
        const side = this.canvas.clientWidth / COLUMNS;
        const index = Math.floor(y / side) * COLUMNS + Math.floor(x / side);
        const cell = this.cells[index];
        if (!cell)
            return null;
        const hottest = [...heatBy(cell.lines, line => line.row)].sort((a, b) => b[1] - a[1]).slice(0, 4);
        return [`${addressText(this.start + index * this.cellBytes)}: ${percentText(cell.heat, this.wholeHeat)}`,
                ...hottest.map(([row, heat]) => `${percentText(heat, this.wholeHeat)} ${report.functions[row].name}`)];
    }

    // During a search, `isMatch` has a flag for each function, and only the matching ones show their heat.
    draw(colorOf, isMatch) {
        const side = this.canvas.clientWidth / COLUMNS;
        const border = index => Math.round(index * side);
        const context = beginDrawing(this.canvas, border(Math.ceil(this.cells.length / COLUMNS)));
        this.cells.forEach((cell, index) => {
            const [x, y] = [index % COLUMNS, Math.floor(index / COLUMNS)];
            const heat = isMatch ? sum(cell.lines.map(line => isMatch[line.row] ? line.heat : 0)) : cell.heat;
            context.fillStyle = colorOf(heat);
            context.fillRect(border(x), border(y), border(x + 1) - border(x), border(y + 1) - border(y));
        });
    }
}

// Makes the "before" or the "after" side of the heat map. `ranges` holds pairs of a title and a range of addresses.
function createSide(id, title, lines, ranges, cellBytes, moreFigures) {
    const wholeHeat = sum(lines.map(line => line.heat));
    const regions = ranges.map(([name, range]) => {
        const inside = lines.filter(line => line.address + LINE_BYTES > range[0] && line.address < range[1]);
        return new Region(name, range, inside, cellBytes, wholeHeat);
    });
    const covered = `${100 * COVERED_SHARE}% of heat`;
    const totals = figures([countText(workingSet(lines, PAGE_BYTES)), `pages for ${covered}`],
                           [countText(workingSet(lines, LINE_BYTES)), 'cache lines for it'], ...moreFigures);
    const node = element('div', {id, class: 'stack side'}, element('h3', {}, title), totals,
                         ...regions.flatMap(region => region.nodes));
    return {node, regions};
}

// The range of the original code. It is widened to hold all lines, since one build may have been recorded twice, with
// different functions selected.
function codeRange(map, lines) {
    const ends = lines.length ? [lines[0].address + LINE_BYTES - 1, lines[lines.length - 1].address + 1] : map.code;
    return [Math.min(map.code[0], ends[0]), Math.max(map.code[1], ends[1])];
}

function createSides(map) {
    const after = map.after;
    const lines = decodeLines(map.lines);
    const code = codeRange(map, lines);
    const cellBytes = Math.max(LINE_BYTES, 2 ** Math.ceil(Math.log2((code[1] - code[0]) / (COLUMNS * MAX_ROWS))));
    const taken = key => after ? [[(1000 * after[key] / after.instructions).toFixed(1), 'taken branches']] : [];
    const sides = [createSide('before', 'Before', lines, [['Code', code]], cellBytes, taken('taken_before'))];
    if (after) {
        const parts = after.parts.filter(([start, end]) => start < end);
        const segment = [Math.min(...parts.map(part => part[0])), Math.max(...parts.map(part => part[1]))];
        sides.push(createSide('after', 'After optimizing', decodeLines(after.lines),
                              [...(parts.length ? [['New code', segment]] : []), ['Original code', code]], cellBytes,
                              taken('taken_after')));
    }
    return {sides, cellBytes};
}

// A function's blocks side by side, each as wide as its code is long. The whole width stands for `bytes` bytes.
class Strip {
    constructor(blocks, bytes) {
        this.blocks = blocks;
        this.bytes = bytes;
        this.canvas = element('canvas');
        addTip(this.canvas, x => this.describe(x * bytes / this.canvas.clientWidth));
    }

    describe(offset) {
        const block = this.blocks.find(({size}) => (offset -= size) < 0);
        if (!block)
            return null;
        const more = block.part ? `${block.part} part` : `${block.instructions} instructions`;
        return [addressText(block.address), `ran ${countText(block.count)} times`, `${block.size} bytes, ${more}`];
    }

    // Returns the count of the hottest block in each pixel. A wide block ends in a blank pixel, which has -1.
    pixels(width) {
        const counts = new Array(width).fill(-1);
        let offset = 0;
        for (const {size, count} of this.blocks) {
            const left = Math.floor(offset * width / this.bytes);
            const right = Math.floor((offset += size) * width / this.bytes);
            for (let x = left; x === left || x < right - (right - left > 4); x++)
                counts[x] = Math.max(counts[x], count);
        }
        return counts;
    }

    draw(colorOf) {
        const context = beginDrawing(this.canvas, STRIP_HEIGHT);
        let left = 0;
        this.pixels(this.canvas.clientWidth).forEach((count, x, counts) => {
            if (count === counts[x + 1])
                return;
            context.fillStyle = count >= 0 ? colorOf(count) : 'transparent';
            context.fillRect(left, 0, x + 1 - left, STRIP_HEIGHT);
            left = x + 1;
        });
    }
}

function blockTable(id, blocks, lastColumn) {
    const address = {title: 'block', value: block => addressText(block.address), order: block => block.address};
    const runs = numberColumn('runs', 'count', largest(blocks.map(block => block.count)));
    return new Table(id, [{...address, width: '1fr'}, runs, numberColumn('bytes', 'size'), lastColumn], blocks).node;
}

const originalBlock = ([address, size, count, instructions]) => ({address, size, count, instructions});
const movedBlock = ([address, size, count, part]) => ({address, size, count, part: PART_NAMES[part]});

class HotFunction {
    constructor(detail, hasLayout) {
        const row = report.functions[detail.row];
        const before = detail.before.map(originalBlock);
        const after = detail.after.map(movedBlock);
        const bytes = largest([before, after].map(blocks => sum(blocks.map(block => block.size))));
        this.name = row.name;
        this.module = row.module;
        this.hottest = largest([...before, ...after].map(block => block.count));
        this.strips = [before, after].filter(blocks => blocks.length).map(blocks => new Strip(blocks, bytes));
        const name = element('div', {class: 'name', title: printable(row.name)}, printable(row.name));
        const share = element('div', {}, percentText(row.instructions, report.instructions));
        const summary = element('summary', {}, name, share, note('before'), this.strips[0]?.canvas ?? '');
        if (hasLayout)
            summary.append(note('after'), this.strips[1]?.canvas ?? note('stays in place'));
        this.node = element('details', {}, summary);
        summary.addEventListener('click', () => this.addTables(detail.row, before, after), {once: true});
    }

    addTables(row, before, after) {
        const tables = [blockTable(`before-${row}`, before, numberColumn('instructions', 'instructions'))];
        const part = {title: 'new part', value: block => block.part, width: '90px'};
        if (after.length)
            tables.push(blockTable(`after-${row}`, after, part));
        this.node.append(element('div', {class: 'pair'}, ...tables));
    }

    draw() {
        this.node.hidden = Boolean(search.matches) && !search.matches(this.name, this.module);
        if (this.node.hidden)
            return;
        const colorOf = heatScale(this.hottest);
        this.strips.forEach(strip => strip.draw(colorOf));
    }
}

function layoutNote(map) {
    if (!map.after)
        return warning(`There is no layout after optimizing: ${printable(map.obstacle)}`);
    const share = percentText(map.after.instructions_in_new_code, map.after.instructions);
    return note(`As graft optimize lays it out, ${share} of the instructions run in new code. ` +
                'Heat is bytes run. Taken branches are per 1,000 instructions.');
}

class HeatView {
    constructor() {
        const titles = data.maps.map(map => printable(baseName(map.path)));
        this.maps = element('div', {class: 'stack'});
        this.blocks = element('div', {id: 'blocks'});
        this.ramp = element('div', {class: 'ramp'});
        this.cellSize = element('span');
        const legend = element('div', {class: 'note legend'}, this.cellSize, element('div', {class: 'swatch'}),
                               'never ran', element('span', {}, `1/${countText(10 ** HEAT_DECADES)}`), this.ramp,
                               'the hottest');
        this.cards = [
            card('Heat map', [chooser('File', titles, index => this.show(index)), legend], this.maps),
            card('The hottest functions’ blocks', [note('In address order; click for counts.')], this.blocks),
        ];
    }

    show(index) {
        const map = data.maps[index];
        const {sides, cellBytes} = createSides(map);
        this.regions = sides.flatMap(side => side.regions);
        this.functions = map.details.map(detail => new HotFunction(detail, Boolean(map.after)));
        this.cellSize.textContent = `a cell is ${sizeText(cellBytes)}`;
        this.maps.replaceChildren(element('div', {class: 'pair'}, ...sides.map(side => side.node)), layoutNote(map));
        this.blocks.replaceChildren(...this.functions.map(hot => hot.node));
        this.draw();
    }

    draw() {
        const colorOf = heatScale(largest(this.regions.flatMap(region => region.cells.map(cell => cell.heat))));
        const isMatch = search.matches && report.functions.map(row => search.matches(row.name, row.module));
        this.ramp.style.background = `linear-gradient(to right, ${heatRamp().join(', ')})`;
        this.regions.forEach(region => region.draw(colorOf, isMatch));
        this.functions.forEach(hot => hot.draw());
    }
}

function showCounts() {
    const view = new HeatView();
    const columns = [numberColumn('instructions', 'instructions', report.instructions), numberColumn('calls', 'calls')];
    const totals = figures(counted(report.instructions, 'instructions'),
                           counted(report.functions.length, 'functions'), counted(data.maps.length, 'files'));
    showReport(totals, 'processes that could not record, and indirect branches that found no room', ...view.cards,
               functionsCard(columns, report.functions));
    if (!data.maps.length)
        return;
    view.show(0);
    search.listeners.push(() => view.draw());
    keepDrawn(() => view.draw());
}

showCounts();
