// A flame graph, with callers above callees.
//
// A stack frame is an index into the arrays `depths`, `functions` and `totals`. They are in preorder, so all that a
// stack frame calls lies between it and its entry in `ends`, and nothing here recurses. The canvas holds only the rows
// that are in view.
'use strict';

const FRAME_HEIGHT = 19;
const MATCH_COLOR = '#e879f9';

// The path of a function's module. A graph's `modules` are indexes into its `paths`, or paths if it has none.
const modulePath = (graph, index) => (graph.paths ? graph.paths[graph.modules[index]] : graph.modules[index]) ?? '';

// For each of a graph's functions, whether the search finds it; null if there is no search.
const searchFunctions = graph =>
    search.matches && graph.names.map((name, index) => search.matches(name, modulePath(graph, index)));

// Draws stack frames as boxes of one height, with as much of their names as fits.
class BoxPainter {
    constructor(context, height) {
        context.font = `12px ${styleValue('--code')}`;
        Object.assign(this, {context, height, letterWidth: context.measureText('m').width});
    }

    draw({left, width, top}, text, color, isFaded) {
        const context = this.context;
        const letters = Math.floor((width - 8) / this.letterWidth);
        context.globalAlpha = isFaded ? 0.45 : 1;
        context.fillStyle = color;
        context.fillRect(Math.floor(left), top, Math.max(1, Math.floor(left + width) - Math.floor(left) - 1),
                         this.height - 1);
        context.globalAlpha = 1;
        if (letters < 3)
            return;
        const name = printable(text);
        context.fillStyle = isFaded && darkScheme.matches ? '#fff' : '#14181f';
        const label = name.length > letters ? `${name.slice(0, letters - 1)}…` : name;
        context.fillText(label, left + 4, top + Math.floor(this.height / 2) + 4, width - 6);
    }
}

// Computes for each stack frame its parent, the end of its callees, and its start: the weight to its left in the graph.
function linkFrames(flame) {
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

class FlameGraph {
    // `flame` has those three arrays, and the functions' `names` and `modules`. `looks` has three functions:
    // `color` and `describe` give a stack frame's colour and the lines of its tooltip, and `weightText` words a weight.
    constructor(flame, looks) {
        Object.assign(this, {flame, looks}, linkFrames(flame));
        this.canvas = element('canvas', {role: 'img', 'aria-label': 'Flame graph; the table below has its figures'});
        this.content = element('div', {}, this.canvas);
        const keys = 'Flame graph; the arrow keys move, Enter zooms in, and Escape zooms out';
        this.scroller = element('div', {id: 'flame', tabindex: 0, role: 'group', 'aria-label': keys}, this.content);
        this.status = note('', {id: 'flame-status', role: 'status'});
        this.reset = element('button', {id: 'reset'}, 'Reset zoom');
        this.isMatch = null; // by function, during a search
        this.focus = 0; // the stack frame that is zoomed to
        this.cursor = -1; // the one that the arrow keys have reached
        this.listen();
        this.listenToKeys();
    }

    listen() {
        addTip(this.canvas, (x, y) => {
            const frame = this.frameAt(x, y);
            return frame < 0 ? null : this.looks.describe(frame);
        });
        this.canvas.addEventListener('click', event => this.zoom(this.frameAt(...placeIn(this.canvas, event))));
        this.scroller.addEventListener('scroll', () => this.draw());
        this.reset.addEventListener('click', () => this.zoomOut());
        addEventListener('keydown', event => event.key === 'Escape' && this.zoomOut());
        search.listeners.push(() => {
            this.isMatch = searchFunctions(this.flame);
            this.zoom(this.focus);
        });
    }

    listenToKeys() {
        const move = next => () => this.moveCursor(this.cursor < 0 ? this.focus : next(this.cursor));
        const callees = frame => this.calleesOf(frame).filter(callee => this.flame.totals[callee]);
        const beside = step => frame => {
            const siblings = frame > this.focus ? callees(this.parents[frame]) : [];
            return siblings[siblings.indexOf(frame) + step];
        };
        addKeys(this.scroller, {
            ArrowUp: move(frame => this.parents[frame]), ArrowLeft: move(beside(-1)), ArrowRight: move(beside(1)),
            ArrowDown: move(frame => callees(frame).find(callee => this.ends[callee] > this.focus)),
            Enter: () => this.zoom(this.cursor),
        });
        this.scroller.addEventListener('blur', () => {
            this.cursor = -1;
            this.zoom(this.focus);
        });
    }

    calleesOf(frame) {
        const callees = [];
        for (let callee = frame + 1; callee < this.ends[frame]; callee = this.ends[callee])
            callees.push(callee);
        return callees;
    }

    moveCursor(frame = -1) {
        if (frame < 0)
            return;
        const top = this.flame.depths[frame] * FRAME_HEIGHT;
        this.cursor = frame;
        this.scroller.scrollTop = clamp(this.scroller.scrollTop, top + FRAME_HEIGHT - this.scroller.clientHeight, top);
        this.status.textContent = printable(this.looks.describe(frame).slice(0, 3).join('; '));
        this.draw();
    }

    nameOf(frame) {
        return this.flame.names[this.flame.functions[frame]];
    }

    // Shows another graph. It stays zoomed to the same stack, as far as that graph has it.
    setFlame(flame) {
        const names = [];
        for (let frame = this.focus; frame > 0; frame = this.parents[frame])
            names.push(this.nameOf(frame));
        Object.assign(this, {flame, isMatch: searchFunctions(flame), cursor: -1}, linkFrames(flame));
        let focus = 0;
        for (let callee = 0; callee !== undefined; names.pop()) {
            focus = callee;
            callee = this.calleesOf(focus).find(frame => this.nameOf(frame) === names.at(-1));
        }
        this.zoom(focus);
    }

    // Gives the stack frames other widths.
    setTotals(totals) {
        this.flame = {...this.flame, totals};
        Object.assign(this, linkFrames(this.flame));
        this.zoom(totals[this.focus] ? this.focus : 0);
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
        const rows = largest(this.flame.depths.slice(frame, this.ends[frame])) + 1;
        this.content.style.height = `${rows * FRAME_HEIGHT}px`;
        this.status.textContent = this.statusText();
        this.draw();
    }

    statusText() {
        const total = this.flame.totals[this.focus];
        const name = printable(this.nameOf(this.focus)).slice(0, 100);
        const zoom = this.focus ? `Zoomed to ${name}: ${this.looks.weightText(total)}.` : 'Click a frame to zoom.';
        if (!this.isMatch)
            return zoom;
        const matched = this.matchedWeight();
        return `${zoom} Matches: ${this.looks.weightText(matched)}, ${percentText(matched, total)}.`;
    }

    // The weight of the search's matches within the zoomed stack frame. A match below another is not counted again.
    matchedWeight() {
        let weight = 0;
        for (let frame = Math.max(this.focus, 1); frame < this.ends[this.focus];) {
            const isMatch = this.isMatch[this.flame.functions[frame]];
            weight += isMatch ? this.flame.totals[frame] : 0;
            frame = isMatch ? this.ends[frame] : frame + 1;
        }
        return weight;
    }

    // Calls `visit` with each stack frame in these rows, its left side and its width, in pixels.
    forEachFrame(firstRow, lastRow, visit) {
        const width = this.canvas.clientWidth;
        const scale = width / (this.flame.totals[this.focus] || 1);
        for (let frame = this.parents[this.focus]; frame >= 0; frame = this.parents[frame])
            if (this.flame.depths[frame] >= firstRow && this.flame.depths[frame] <= lastRow)
                visit(frame, 0, width);
        for (let frame = this.focus; frame < this.ends[this.focus];) {
            const depth = this.flame.depths[frame];
            const total = this.flame.totals[frame];
            if (depth >= firstRow && depth <= lastRow && (total || !frame))
                visit(frame, (this.starts[frame] - this.starts[this.focus]) * scale, total * scale);
            frame = depth < lastRow ? frame + 1 : this.ends[frame];
        }
    }

    frameAt(x, y) {
        const row = Math.floor((y + this.scroller.scrollTop) / FRAME_HEIGHT);
        let found = -1;
        this.forEachFrame(row, row, (frame, left, width) => found = x >= left && x < left + width ? frame : found);
        return found;
    }

    draw() {
        const height = this.scroller.clientHeight;
        const top = this.scroller.scrollTop;
        const context = beginDrawing(this.canvas, Math.min(height, this.content.offsetHeight));
        // How far each row is painted. Of the stack frames within one pixel only the first is drawn, and one match.
        const paintedTo = new Map();
        const matches = [];
        const painter = new BoxPainter(context, FRAME_HEIGHT);
        let cursorBox = null;
        const rows = [Math.floor(top / FRAME_HEIGHT), Math.floor((top + height) / FRAME_HEIGHT)];
        this.forEachFrame(...rows, (frame, left, width) => {
            const row = this.flame.depths[frame];
            const isMatch = frame && this.isMatch?.[this.flame.functions[frame]];
            const layer = isMatch ? -row : row;
            const box = {frame, left, width, top: row * FRAME_HEIGHT - top};
            cursorBox = frame === this.cursor ? box : cursorBox;
            if (width < 1 && paintedTo.get(layer) > left)
                return;
            paintedTo.set(layer, Math.max(left + width, Math.floor(left) + 1));
            if (isMatch)
                matches.push(box);
            else
                painter.draw(box, this.nameOf(frame), this.looks.color(frame), this.isMatch || frame < this.focus);
        });
        matches.forEach(box => painter.draw(box, this.nameOf(box.frame), MATCH_COLOR, false));
        if (cursorBox) {
            Object.assign(context, {strokeStyle: '#14181f', lineWidth: 2});
            const width = Math.max(cursorBox.width - 3, 1);
            context.strokeRect(cursorBox.left + 1, cursorBox.top + 1, width, FRAME_HEIGHT - 3);
            context.strokeStyle = styleValue('--text');
            context.strokeRect(cursorBox.left - 1, cursorBox.top - 1, width + 4, FRAME_HEIGHT + 1);
        }
    }
}
