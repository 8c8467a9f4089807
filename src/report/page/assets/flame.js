// The HTML report of `calls` and `samples`: a flame graph, with callers above callees, and a table of functions.
//
// A stack frame is an index into the arrays of data.flame, which flame_graph.c makes. They are in preorder, so all that
// a stack frame calls lies between it and its entry in `ends`, and nothing here recurses. The canvas holds only the
// rows that are in view.
'use strict';

const FRAME_HEIGHT = 19;
const flame = data.flame;
const isCalls = report.kind === 'calls';
const wholeWeight = flame.totals[0];

const weightText = weight => isCalls ? durationText(weight) : counted(weight, 'samples').join(' ');

// Computes for each stack frame its parent, the end of its callees, and its start: the weight to its left in the graph.
function linkFrames() {
    const count = flame.depths.length;
    const links = {parents: new Int32Array(count), ends: new Int32Array(count), starts: new Float64Array(count)};
    const path = [];
    const nextStarts = [0];
    links.ends.fill(count);
    flame.depths.forEach((depth, frame) => {
        while (path.length > depth)
            links.ends[path.pop()] = frame;
        links.parents[frame] = depth ? path[depth - 1] : -1;
        links.starts[frame] = nextStarts[depth + 1] = nextStarts[depth];
        nextStarts[depth] += flame.totals[frame];
        path.push(frame);
    });
    return links;
}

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

class FlameGraph {
    constructor() {
        Object.assign(this, linkFrames());
        const hues = huesOfModules();
        this.colors = flame.names.map((name, index) => frameColor(name, hues[flame.modules[index]]));
        this.canvas = element('canvas', {role: 'img', 'aria-label': 'Flame graph; the table below has its figures'});
        this.content = element('div', {}, this.canvas);
        this.scroller = element('div', {id: 'flame'}, this.content);
        this.status = note('', {id: 'flame-status'});
        this.reset = element('button', {id: 'reset'}, 'Reset zoom');
        this.isMatch = null; // by function, during a search
        this.focus = 0;
        this.listen();
    }

    listen() {
        addTip(this.canvas, (x, y) => this.describe(this.frameAt(x, y)));
        this.canvas.addEventListener('click', event => this.zoom(this.frameAt(...placeIn(this.canvas, event))));
        this.scroller.addEventListener('scroll', () => this.draw());
        this.reset.addEventListener('click', () => this.zoomOut());
        addEventListener('keydown', event => event.key === 'Escape' && this.zoomOut());
        search.listeners.push(() => {
            this.isMatch = search.matches && flame.names.map(search.matches);
            this.zoom(this.focus);
        });
    }

    zoomOut() {
        this.scroller.scrollTop = 0;
        this.zoom(0);
    }

    zoom(frame) {
        if (frame < 0)
            return;
        this.focus = frame;
        this.reset.disabled = !frame;
        this.content.style.height = `${(largest(flame.depths.slice(frame, this.ends[frame])) + 1) * FRAME_HEIGHT}px`;
        this.status.textContent = this.statusText();
        this.draw();
    }

    statusText() {
        const total = flame.totals[this.focus];
        const name = printable(flame.names[flame.functions[this.focus]]).slice(0, 100);
        const zoom = this.focus ? `Zoomed to ${name}: ${weightText(total)}.` : 'Click a frame to zoom.';
        if (!this.isMatch)
            return zoom;
        const matched = this.matchedWeight();
        return `${zoom} Matches: ${weightText(matched)}, ${percentText(matched, total)}.`;
    }

    // The weight of the search's matches within the zoomed stack frame. A match below another is not counted again.
    matchedWeight() {
        let weight = 0;
        for (let frame = Math.max(this.focus, 1); frame < this.ends[this.focus];) {
            const isMatch = this.isMatch[flame.functions[frame]];
            weight += isMatch ? flame.totals[frame] : 0;
            frame = isMatch ? this.ends[frame] : frame + 1;
        }
        return weight;
    }

    // Calls `visit` with each stack frame in these rows, its left side and its width, in pixels.
    forEachFrame(firstRow, lastRow, visit) {
        const width = this.canvas.clientWidth;
        const scale = width / (flame.totals[this.focus] || 1);
        for (let frame = this.parents[this.focus]; frame >= 0; frame = this.parents[frame])
            if (flame.depths[frame] >= firstRow && flame.depths[frame] <= lastRow)
                visit(frame, 0, width);
        for (let frame = this.focus; frame < this.ends[this.focus];) {
            const depth = flame.depths[frame];
            if (depth >= firstRow && depth <= lastRow)
                visit(frame, (this.starts[frame] - this.starts[this.focus]) * scale, flame.totals[frame] * scale);
            frame = depth < lastRow ? frame + 1 : this.ends[frame];
        }
    }

    frameAt(x, y) {
        const row = Math.floor((y + this.scroller.scrollTop) / FRAME_HEIGHT);
        let found = -1;
        this.forEachFrame(row, row, (frame, left, width) => found = x >= left && x < left + width ? frame : found);
        return found;
    }

    describe(frame) {
        if (frame < 0)
            return null;
        const index = flame.functions[frame];
        const share = weight => `${weightText(weight)} (${percentText(weight, wholeWeight)})`;
        const lines = [flame.names[index], `total ${share(flame.totals[frame])}`, `self ${share(flame.selves[frame])}`];
        if (flame.calls[frame])
            lines.push(counted(flame.calls[frame], 'calls').join(' '));
        return flame.modules[index] === null ? lines : [...lines, flame.paths[flame.modules[index]]];
    }

    draw() {
        const height = this.scroller.clientHeight;
        const top = this.scroller.scrollTop;
        const context = beginDrawing(this.canvas, Math.min(height, this.content.offsetHeight));
        // How far each row is painted. Of the stack frames within one pixel only the first is drawn, and one match.
        const paintedTo = new Map();
        const matches = [];
        context.font = `12px ${styleValue('--code')}`;
        this.letterWidth = context.measureText('m').width;
        const rows = [Math.floor(top / FRAME_HEIGHT), Math.floor((top + height) / FRAME_HEIGHT)];
        this.forEachFrame(...rows, (frame, left, width) => {
            const row = flame.depths[frame];
            const isMatch = frame && this.isMatch?.[flame.functions[frame]];
            const layer = isMatch ? -row : row;
            if (width < 1 && paintedTo.get(layer) > left)
                return;
            paintedTo.set(layer, Math.max(left + width, Math.floor(left) + 1));
            const box = {frame, left, width, top: row * FRAME_HEIGHT - top};
            if (isMatch)
                matches.push(box);
            else
                this.drawFrame(context, box, this.colors[flame.functions[frame]], this.isMatch || frame < this.focus);
        });
        matches.forEach(box => this.drawFrame(context, box, '#e879f9', false));
    }

    drawFrame(context, {frame, left, width, top}, color, isFaded) {
        const letters = Math.floor((width - 8) / this.letterWidth);
        context.globalAlpha = isFaded ? 0.45 : 1;
        context.fillStyle = color;
        context.fillRect(Math.floor(left), top, Math.max(1, Math.floor(left + width) - Math.floor(left) - 1),
                         FRAME_HEIGHT - 1);
        if (letters < 3)
            return;
        const name = printable(flame.names[flame.functions[frame]]);
        context.globalAlpha = 1;
        context.fillStyle = isFaded && darkScheme.matches ? '#fff' : '#14181f';
        const label = name.length > letters ? `${name.slice(0, letters - 1)}…` : name;
        context.fillText(label, left + 4, top + 13, width - 6);
    }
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
    const graph = new FlameGraph();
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
