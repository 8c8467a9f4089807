// The callers and the callees of one function, found in the stack frames of the flame graph.
'use strict';

const isSameFunction = (a, b) => a.name === b.name && a.module === b.module && a.address === b.address;

// Returns the rows of the function's `callers` and `callees`, and its `total`. A call that lies within another between
// the same two functions adds no time, since that is counted already.
function findNeighbours(flame, wanted) {
    const {parents, ends} = linkFrames(flame);
    const isWanted = flame.names.map((name, index) =>
        name === wanted.name && isSameFunction(functionRow(flame, index), wanted));
    const [callers, callees, itself] = [new Map(), new Map(), new Map()];
    const add = (rows, index, frame) => {
        const row = rows.get(index) ?? {...functionRow(flame, index), total: 0, calls: 0, countedTo: 0};
        rows.set(index, row);
        row.calls += flame.calls[frame];
        row.total += frame < row.countedTo ? 0 : flame.totals[frame];
        row.countedTo = Math.max(row.countedTo, ends[frame]);
    };
    flame.functions.forEach((index, frame) => {
        const caller = flame.depths[frame] > flame.label_rows ? flame.functions[parents[frame]] : -1;
        if (isWanted[index] && flame.depths[frame] >= flame.label_rows)
            add(itself, index, frame);
        if (isWanted[index] && caller >= 0)
            add(callers, caller, frame);
        if (isWanted[caller])
            add(callees, index, frame);
    });
    return {callers: [...callers.values()], callees: [...callees.values()],
            total: sum([...itself.values()].map(row => row.total))};
}

const neighbourColumns = whole => [
    {...functionColumn, width: 'minmax(140px, 3fr)'}, moduleColumn,
    ...isCalls ? [numberColumn('total', 'total', whole, durationText), numberColumn('calls', 'calls')] :
                 [numberColumn('total samples', 'total', whole)],
];

class Neighbours {
    constructor() {
        const options = {choose: row => this.choose(row), ignoresSearch: true};
        const side = (id, title) => {
            this[id] = new Table(id, neighbourColumns(0), [], 2, options);
            const heading = element('div', {class: 'heading'}, element('h3', {}, title), this[id].status);
            return element('div', {class: 'stack'}, heading, this[id].node);
        };
        this.status = note('Click a function in a table.', {id: 'neighbours-status', role: 'status'});
        this.sides =
            element('div', {class: 'pair', hidden: ''}, side('callers', 'Callers'), side('callees', 'Callees'));
        this.node = fill(card('Callers and callees', [this.status], this.sides), {id: 'neighbours'}, []);
    }

    choose(row) {
        this.chosen = row;
        this.setFlame(this.flame);
        this.node.scrollIntoView({block: 'nearest'});
    }

    setFlame(flame) {
        this.flame = flame;
        if (!this.chosen)
            return;
        const found = findNeighbours(flame, this.chosen);
        const name = element('span', {class: 'name'}, printable(this.chosen.name).slice(0, 100));
        this.status.replaceChildren(name, `: ${weightText(found.total)} in all`);
        this.sides.hidden = false;
        for (const side of ['callers', 'callees'])
            this[side].replace(neighbourColumns(found.total), found[side]);
    }
}
