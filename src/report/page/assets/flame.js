// A flame graph, with callers above callees.
//
// A stack frame is an index into the arrays `depths`, `functions` and `totals`. They are in preorder, so all that a
// stack frame calls lies between it and its entry in `ends`, and nothing here recurses. The canvas holds only the rows
// that are in view.
'use strict';

const FRAME_HEIGHT = 19;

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
    // `flame` has those three arrays, and the functions' `names`. `looks` has three functions: `color` and `describe`
    // give a stack frame's colour and the lines of its tooltip, and `weightText` words a weight.
    constructor(flame, looks) {
        Object.assign(this, {flame, looks}, linkFrames(flame));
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
        addTip(this.canvas, (x, y) => {
            const frame = this.frameAt(x, y);
            return frame < 0 ? null : this.looks.describe(frame);
        });
        this.canvas.addEventListener('click', event => this.zoom(this.frameAt(...placeIn(this.canvas, event))));
        this.scroller.addEventListener('scroll', () => this.draw());
        this.reset.addEventListener('click', () => this.zoomOut());
        addEventListener('keydown', event => event.key === 'Escape' && this.zoomOut());
        search.listeners.push(() => {
            this.isMatch = search.matches && this.flame.names.map(search.matches);
            this.zoom(this.focus);
        });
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
        const name = printable(this.flame.names[this.flame.functions[this.focus]]).slice(0, 100);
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
        context.font = `12px ${styleValue('--code')}`;
        this.letterWidth = context.measureText('m').width;
        const rows = [Math.floor(top / FRAME_HEIGHT), Math.floor((top + height) / FRAME_HEIGHT)];
        this.forEachFrame(...rows, (frame, left, width) => {
            const row = this.flame.depths[frame];
            const isMatch = frame && this.isMatch?.[this.flame.functions[frame]];
            const layer = isMatch ? -row : row;
            if (width < 1 && paintedTo.get(layer) > left)
                return;
            paintedTo.set(layer, Math.max(left + width, Math.floor(left) + 1));
            const box = {frame, left, width, top: row * FRAME_HEIGHT - top};
            if (isMatch)
                matches.push(box);
            else
                this.drawFrame(context, box, this.looks.color(frame), this.isMatch || frame < this.focus);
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
        const name = printable(this.flame.names[this.flame.functions[frame]]);
        context.globalAlpha = 1;
        context.fillStyle = isFaded && darkScheme.matches ? '#fff' : '#14181f';
        const label = name.length > letters ? `${name.slice(0, letters - 1)}…` : name;
        context.fillText(label, left + 4, top + 13, width - 6);
    }
}
