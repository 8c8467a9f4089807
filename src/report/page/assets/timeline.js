// The timeline: a track for each thread, and the controls that choose a range. timeline_chart.c makes its data.
//
// A track has a *strip*, which shows the functions that each slice's time went to. Opened, it also has a row for
// each depth, with the bars. Places along it are counted in slices, and the `view` is the part that fills the width.
'use strict';

const STRIP_HEIGHT = 24;
const FUNCTIONS_IN_STRIP = 24;
const BAR_HEIGHT = 16;
const MAX_BAR_ROWS = 100; // as MAX_BAR_DEPTH in slices.h
const ROWS_OPEN_AT_FIRST = 24;
const TRACKS_AT_A_TIME = 40;
const LEAST_DRAG = 4; // pixels; less is a click

const timeAt = place => timeline.start + place * timeline.slice_length;

// Words a time exactly, in the largest unit that is not above `scale`.
function exactTime(time, scale = time, units = [' ns', ' µs', ' ms', ' s']) {
    const unit = clamp(Math.floor(Math.log10(scale) / 3), 0, 3);
    return `${+(time / 1000 ** unit).toFixed(3 * unit)}${units[unit]}`;
}

// The flags that make any command show just this range.
function flagsOf({first, end, thread}) {
    const flagTime = time => exactTime(time, time, ['ns', 'us', 'ms', 's']);
    const from = Math.max(timeAt(first), timeline.from);
    const until = Math.min(timeAt(end), timeline.until || Infinity);
    return `--from ${flagTime(from)} --until ${flagTime(until)}${thread === null ? '' : ` --thread ${thread}`}`;
}

const stackFunction = stack => timeline.stacks.functions[stack];

class Track {
    constructor(thread) {
        Object.assign(this, {thread, cells: [], bars: [], rows: 0, weight: 0, isOpen: false});
    }

    // `list` is 'cells' or 'bars'. A cell whose band would be less than a pixel high gets no row of its own.
    add(list, piece, stack) {
        const [total, depth] = [timeline[list].totals[piece], stackPlaces.depths[stack]];
        this[list].push(piece);
        this.weight += list === 'cells' && !depth ? total : 0;
        if (list === 'bars' || !depth || total * BAR_HEIGHT >= timeline.slice_length)
            this.rows = clamp(depth + 1, this.rows, MAX_BAR_ROWS);
    }

    createNode(chart) {
        const {thread, name, rank, idle, label} = this.thread;
        const text = `${rank === null ? '' : `rank ${rank}: `}${thread} ${printable(name)}${idle ? ' (idle)' : ''}`;
        const toggle = button({title: printable(label), 'aria-expanded': this.isOpen}, text, () => {
            toggle.setAttribute('aria-expanded', this.isOpen = !this.isOpen);
            chart.draw();
        });
        this.chart = chart;
        this.canvas = element('canvas', {role: 'img', 'aria-label': `Timeline of ${printable(label)}`});
        this.node = element('div', {class: 'track'}, toggle, this.canvas);
        addTip(this.canvas, (x, y) => this.describe(x, y));
        return this.node;
    }

    // Calls `visit` with a function, a slice and a part of the self weight. What was left out goes to its caller.
    forEachSelf(visit) {
        const {cells, stacks} = timeline;
        for (const cell of this.cells) {
            const stack = cells.stacks[cell];
            visit(stackFunction(stack), cells.starts[cell], cells.totals[cell]);
            if (stackPlaces.depths[stack])
                visit(stackFunction(stacks.parents[stack]), cells.starts[cell], -cells.totals[cell]);
        }
    }

    // Returns the strip's bands from the bottom up: one for each busy function, and one for the rest of each paint.
    findBands() {
        const selves = new Map();
        this.forEachSelf((index, _, weight) => selves.set(index, (selves.get(index) ?? 0) + weight));
        const bands = new Map();
        const bandOf = new Map([...selves].sort((a, b) => b[1] - a[1]).map(([index], rank) => {
            const paint = paintOf(timeline, index);
            const [key, label, color] = rank < FUNCTIONS_IN_STRIP ?
                [index, timeline.names[index], this.chart.colors[index]] :
                [paint, `more of ${paint.label}`, paint.color];
            if (!bands.has(key))
                bands.set(key, {key, paint, label, color, weights: new Float64Array(timeline.slices)});
            return [index, bands.get(key)];
        }));
        this.forEachSelf((index, slice, weight) => bandOf.get(index).weights[slice] += weight);
        return [...bands.values()].sort((a, b) => allPaints.indexOf(a.paint) - allPaints.indexOf(b.paint));
    }

    // Returns the heaviest cell of each row and slice, and the `weight` of all cells there. Cells come lightest first.
    findBusiest() {
        const {cells} = timeline;
        const busiest = new Map();
        for (const cell of this.cells) {
            const [row, slice] = [stackPlaces.depths[cells.stacks[cell]], cells.starts[cell]];
            const key = row * timeline.slices + slice;
            busiest.set(key, {cell, row, slice, weight: (busiest.get(key)?.weight ?? 0) + cells.totals[cell]});
        }
        return busiest;
    }

    draw() {
        const context = beginDrawing(this.canvas, STRIP_HEIGHT + (this.isOpen ? 2 + this.rows * BAR_HEIGHT : 0));
        this.drawStrip(context);
        context.translate(0, STRIP_HEIGHT + 2);
        if (this.isOpen && timeline.bars.left_out)
            this.drawBusiest(context);
        if (this.isOpen)
            this.drawBars(context);
    }

    // Fills a slice's pixels from `bottom` upwards.
    fillSlice(context, slice, bottom, height) {
        const [left, right] = [slice, slice + 1].map(place => Math.round(this.chart.xOf(place)));
        context.fillRect(left, bottom - height, right - left, height);
    }

    drawStrip(context) {
        const {first, end} = this.chart.view;
        this.bands ??= this.findBands();
        context.fillStyle = styleValue('--idle');
        context.fillRect(0, 0, this.chart.width, STRIP_HEIGHT);
        for (let slice = first; slice < end; slice++) {
            const weight = sum(this.bands.map(band => band.weights[slice]));
            const full = clamp(this.chart.fullWeight, weight, weight * STRIP_HEIGHT / 2); // so that a little shows too
            let bottom = STRIP_HEIGHT;
            for (const {key, color, weights} of this.bands.filter(band => band.weights[slice])) {
                context.fillStyle = this.chart.isMatch?.[key] ? MATCH_COLOR : color;
                this.fillSlice(context, slice, bottom, STRIP_HEIGHT * weights[slice] / full);
                bottom -= STRIP_HEIGHT * weights[slice] / full;
            }
        }
    }

    // Stands in for the calls that have no bars: the busiest function's colour, as high as the row was busy.
    drawBusiest(context) {
        const {view, isMatch, colors, fullWeight} = this.chart;
        this.busiest ??= this.findBusiest();
        for (const {cell, row, slice, weight} of this.busiest.values()) {
            const index = stackFunction(timeline.cells.stacks[cell]);
            if (slice < view.first || slice >= view.end)
                continue;
            context.globalAlpha = isMatch && !isMatch[index] ? 0.25 : 0.6;
            context.fillStyle = isMatch?.[index] ? MATCH_COLOR : colors[index];
            const height = clamp((BAR_HEIGHT - 1) * weight / fullWeight, 1, BAR_HEIGHT - 1);
            this.fillSlice(context, slice, (row + 1) * BAR_HEIGHT - 1, height);
        }
        context.globalAlpha = 1;
    }

    // The part of a bar that is in view, in pixels; its width is negative if there is none.
    boxOf(bar) {
        const {starts, totals, stacks} = timeline.bars;
        const xOf = time => this.chart.xOf(time / timeline.slice_length);
        const left = Math.max(0, xOf(starts[bar]));
        const width = Math.min(this.chart.width, xOf(starts[bar] + totals[bar])) - left;
        return {left, width, top: stackPlaces.depths[stacks[bar]] * BAR_HEIGHT};
    }

    // Of the bars within one pixel only the longest is drawn, and one match.
    drawBars(context) {
        const {isMatch, colors} = this.chart;
        const painter = new BoxPainter(context, BAR_HEIGHT);
        const painted = new Set();
        for (const wantsMatch of isMatch ? [false, true] : [false]) {
            painted.clear();
            for (let i = this.bars.length; i-- > 0;) {
                const index = stackFunction(timeline.bars.stacks[this.bars[i]]);
                const box = this.boxOf(this.bars[i]);
                const pixel = Math.floor(box.left) * MAX_BAR_ROWS + box.top / BAR_HEIGHT;
                if (box.width < 0 || Boolean(isMatch?.[index]) !== wantsMatch || (box.width < 1 && painted.has(pixel)))
                    continue;
                painted.add(pixel);
                if (box.width >= 3)
                    context.clearRect(Math.floor(box.left), box.top, Math.ceil(box.width), BAR_HEIGHT);
                const color = wantsMatch ? MATCH_COLOR : colors[index];
                painter.draw(box, timeline.names[index], color, isMatch && !wantsMatch);
            }
        }
    }

    rowAt(y) {
        return Math.floor((y - STRIP_HEIGHT - 2) / BAR_HEIGHT);
    }

    barAt(x, y) {
        const top = this.rowAt(y) * BAR_HEIGHT;
        return this.bars.findLast(bar => {
            const box = this.boxOf(bar);
            return box.top === top && box.width >= 0 && x >= Math.floor(box.left) && x <= box.left + box.width;
        });
    }

    describe(x, y) {
        const {bars, cells} = timeline;
        const bar = this.barAt(x, y);
        const slice = this.chart.sliceAt(x);
        const when = `${exactTime(timeAt(slice))} to ${exactTime(timeAt(slice + 1))}`;
        const cellText = weight => weightText(Math.round(weight / cellUnit));
        const lines = (stack, ...rest) => [timeline.names[stackFunction(stack)], ...rest,
                                           modulePath(timeline, stackFunction(stack))].filter(Boolean);
        if (bar !== undefined)
            return lines(bars.stacks[bar],
                         `${durationText(bars.totals[bar] - bars.pauses[bar])}, ` +
                         `from ${exactTime(timeline.start + bars.starts[bar])}`);
        if (this.rowAt(y) < 0) {
            const bands = this.bands.filter(band => band.weights[slice]);
            bands.sort((a, b) => b.weights[slice] - a.weights[slice]);
            return [when, ...bands.slice(0, 5).map(band => `${cellText(band.weights[slice])}: ${band.label}`)];
        }
        const {cell} = this.busiest?.get(this.rowAt(y) * timeline.slices + slice) ?? {};
        return cell === undefined ? null :
            lines(cells.stacks[cell], `the busiest here from ${when}`, `total ${cellText(cells.totals[cell])}`);
    }
}

// Returns the tracks by rank, process and thread; then come those with little time, and then the idle ones. They are
// open if there is room for that, and so is one that has nearly all the work.
function createTracks() {
    const tracks = timeline.threads.map(thread => new Track(thread));
    for (const list of ['cells', 'bars'])
        timeline[list].stacks.forEach((stack, piece) => tracks[stackPlaces.threads[stack]].add(list, piece, stack));
    const busy = tracks.filter(track => !track.thread.idle);
    const [rows, weight] = ['rows', 'weight'].map(key => sum(busy.map(track => track[key])));
    busy.forEach(track => track.isOpen = rows <= ROWS_OPEN_AT_FIRST || track.weight > 0.9 * weight);
    const little = largest(busy.map(track => track.weight)) / 100;
    const byNumbers = (a, b) => a.rank - b.rank || a.process - b.process || a.thread - b.thread;
    return tracks.sort((a, b) =>
        a.thread.idle - b.thread.idle || (a.weight < little) - (b.weight < little) || byNumbers(a.thread, b.thread));
}

class TimelineChart {
    // `follow` is called with each range that is chosen, or with null for the whole recording.
    constructor(follow) {
        this.follow = follow;
        this.range = {first: 0, end: timeline.slices, thread: null};
        this.view = {...this.range};
        this.tracks = createTracks();
        this.shown = [];
        this.colors = timeline.names.map((_, index) => functionColor(timeline, index));
        this.fullWeight = isCalls || report.period_ns ? timeline.slice_length : largest(timeline.cells.totals);
        this.axis = element('canvas', {role: 'img', 'aria-label': 'Time axis'});
        this.shade = element('div');
        this.list = element('div', {}, element('div', {id: 'shades'}, this.shade));
        this.more = button({id: 'more-tracks'}, '', () => {
            this.addTracks();
            this.draw();
        });
        this.status = note('', {id: 'timeline-status', role: 'status'});
        const axis = element('div', {class: 'track axis'}, element('span'), this.axis);
        this.node = card('Timeline', [this.status], this.createControls(),
                         element('div', {id: 'tracks'}, axis, this.list, this.more));
        this.node.addEventListener('keydown', event => event.key === 'Escape' && this.reset());
        this.addTracks();
        this.listenToPointer(this.axis, null);
        search.listeners.push(() => this.draw());
    }

    createControls() {
        const slider = (id, change) => {
            const input = element('input', {id, type: 'range'});
            input.addEventListener('input', () => this.mark(change(input.valueAsNumber)));
            input.addEventListener('change', () => this.choose(this.range));
            return input;
        };
        this.from = slider('from', place => ({first: Math.min(place, this.range.end - 1)}));
        this.until = slider('until', place => ({end: Math.max(place, this.range.first + 1)}));
        const threads = [...new Map(this.tracks.map(({thread}) => [thread.thread, thread])).values()];
        const titles = ['All threads', ...threads.map(({thread, name}) => `${thread} ${printable(name)}`)];
        this.threads = chooser('Thread', titles, index => this.choose({thread: threads[index - 1]?.thread ?? null}));
        fill(this.threads, {id: 'thread'}, []).hidden = threads.length < 2;
        this.zoomIn = button({id: 'zoom-to-range'}, 'Zoom to range', () => this.setView(this.range));
        this.whole = button({id: 'whole'}, 'Whole recording', () => this.reset());
        return element('div', {class: 'controls'}, element('label', {}, 'From', this.from),
                       element('label', {}, 'Until', this.until), this.threads, this.zoomIn, this.whole);
    }

    addTracks() {
        for (const track of this.tracks.slice(this.shown.length, this.shown.length + TRACKS_AT_A_TIME)) {
            this.list.lastChild.before(track.createNode(this));
            this.listenToPointer(track.canvas, track);
            this.shown.push(track);
        }
        this.more.textContent = `Show more threads (${countText(this.tracks.length - this.shown.length)} left)`;
        this.more.hidden = this.shown.length === this.tracks.length;
    }

    // A drag chooses the slices that it covers, and a click those of a bar.
    listenToPointer(canvas, track) {
        canvas.addEventListener('mousedown', down => {
            if (down.button)
                return;
            const [x, y] = placeIn(canvas, down);
            const listening = new AbortController();
            let isDrag = false;
            addEventListener('mousemove', event => {
                const [now] = placeIn(canvas, event);
                isDrag ||= Math.abs(now - x) >= LEAST_DRAG;
                if (isDrag)
                    this.mark({first: this.sliceAt(Math.min(x, now)), end: this.sliceAt(Math.max(x, now)) + 1});
            }, {signal: listening.signal});
            addEventListener('mouseup', () => {
                listening.abort();
                const bar = track?.barAt(x, y);
                if (isDrag || bar !== undefined)
                    this.choose(isDrag ? this.range : this.slicesOfBar(bar));
            }, {signal: listening.signal});
        });
    }

    slicesOfBar(bar) {
        const {starts, totals} = timeline.bars;
        const sliceOf = time => Math.min(Math.floor(time / timeline.slice_length), timeline.slices - 1);
        return {first: sliceOf(starts[bar]), end: sliceOf(starts[bar] + totals[bar]) + 1};
    }

    xOf(place) {
        return (place - this.view.first) / (this.view.end - this.view.first) * this.width;
    }

    sliceAt(x) {
        const {first, end} = this.view;
        return clamp(Math.floor(first + x / this.width * (end - first)), first, end - 1);
    }

    get isWhole() {
        return !this.range.first && this.range.end === timeline.slices && this.range.thread === null;
    }

    // Shows a change of the range on the timeline only, as while it is dragged.
    mark(change) {
        const {first, end, thread} = Object.assign(this.range, change);
        const share = slices => `${100 * slices / (this.view.end - this.view.first)}%`;
        const fillsView = first === this.view.first && end === this.view.end;
        Object.assign(this.shade.style, {left: share(first - this.view.first), width: share(end - first)});
        this.shade.hidden = this.zoomIn.disabled = fillsView;
        this.whole.disabled = this.isWhole;
        for (const [input, place] of [[this.from, first], [this.until, end]]) {
            Object.assign(input, {min: this.view.first, max: this.view.end, value: place});
            input.setAttribute('aria-valuetext', exactTime(timeAt(place)));
        }
        for (const track of this.shown)
            track.node.classList.toggle('unchosen', thread !== null && track.thread.thread !== thread);
        this.status.replaceChildren(...this.isWhole ? ['Drag to choose a range, or click a call.'] : [
            `A range of ${exactTime(timeAt(end) - timeAt(first))}. For an exact view of it, add `,
            element('code', {id: 'range-flags'}, flagsOf(this.range)),
        ]);
    }

    choose(change) {
        this.mark(change);
        this.follow(this.isWhole ? null : this.range);
    }

    // The buttons that lead here become disabled, so the focus moves on to one that is not.
    setView({first, end}) {
        const hadFocus = [this.zoomIn, this.whole].includes(document.activeElement);
        this.view = {first, end};
        this.choose({first, end});
        this.draw();
        if (hadFocus)
            this.from.focus();
    }

    reset() {
        this.threads.selectedIndex = 0;
        this.range.thread = null;
        this.setView({first: 0, end: timeline.slices});
    }

    // An opened track may bring a scroll bar, which makes all narrower.
    draw() {
        this.isMatch = searchFunctions(timeline);
        for (let round = 0; round < 2 && (!round || this.width !== this.axis.clientWidth); round++) {
            this.width = this.axis.clientWidth;
            this.drawAxis();
            this.shown.forEach(track => track.draw());
        }
        this.mark({});
    }

    drawAxis() {
        const context = beginDrawing(this.axis, 20);
        const [from, until] = [timeAt(this.view.first), timeAt(this.view.end)];
        const leastStep = Math.max(1, (until - from) * 100 / Math.max(this.width, 100));
        const step = [1, 2, 5, 10].map(digit => digit * 10 ** Math.floor(Math.log10(leastStep)))
                         .find(round => round >= leastStep);
        Object.assign(context, {font: '11px system-ui, sans-serif', fillStyle: styleValue('--faint')});
        for (let tick = Math.ceil(from / step); tick * step < until; tick++) {
            const x = Math.round(this.xOf((tick * step - timeline.start) / timeline.slice_length));
            const label = exactTime(tick * step, until);
            context.fillRect(x, 4, 1, 16);
            if (x + 4 + context.measureText(label).width <= this.width)
                context.fillText(label, x + 4, 14);
        }
    }
}
