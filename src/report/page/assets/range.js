// Adds up the timeline's cells to the flame graph and the tables of a *range*: the slices from `first` up to `end`, in
// the `thread` with that ID, or in all if it is null. slices.h explains the cells.
//
// A *stack* is an index into `timeline.stacks`. Each comes after its parent, and a root stands for a thread.
'use strict';

const timeline = data.timeline;
const cellUnit = report.period_ns || 1; // what a cell has for a weight of one

// For each stack, its thread and its depth. The outermost function has depth zero.
function placeStacks({parents, functions}) {
    const places = {threads: new Int32Array(parents.length), depths: new Int32Array(parents.length)};
    parents.forEach((parent, stack) => {
        places.threads[stack] = parent < 0 ? functions[stack] : places.threads[parent];
        places.depths[stack] = parent < 0 ? -1 : places.depths[parent] + 1;
    });
    return places;
}

const stackPlaces = timeline && placeStacks(timeline.stacks);
const threadOf = stack => timeline.threads[stackPlaces.threads[stack]];

// Returns each stack's figures in the range, and whether it has any.
function sumCells({first, end, thread}) {
    const {cells, stacks: {parents}} = timeline;
    const [totals, selves, calls, isUsed] = [0, 0, 0, 0].map(() => new Float64Array(parents.length));
    cells.stacks.forEach((stack, cell) => {
        const slice = cells.starts[cell];
        if (slice < first || slice >= end || (thread !== null && threadOf(stack).thread !== thread))
            return;
        isUsed[stack] = isUsed[parents[stack]] = 1;
        totals[stack] += cells.totals[cell] / cellUnit;
        totals[parents[stack]] += stackPlaces.depths[stack] ? 0 : cells.totals[cell] / cellUnit;
        selves[stack] += cells.selves[cell] / cellUnit;
        calls[stack] += isCalls ? cells.calls[cell] + (slice === first && cells.were_open[cell]) : 0;
    });
    return {totals, selves, calls, used: parents.map((_, stack) => stack).filter(stack => isUsed[stack])};
}

// Merges the threads of each group. Returns the tree's root; `labels` gains those of its boxes that are no functions.
function mergeStacks(sums, labels) {
    const {parents, functions} = timeline.stacks;
    const newNode = index => ({index, total: 0, self: 0, calls: 0, idleTotal: 0, idleSelf: 0, callees: null});
    const newLabel = text => timeline.names.length + labels.push(text) - 1;
    const calleeOf = (node, key, makeIndex) =>
        (node.callees ??= new Map()).get(key) ?? node.callees.set(key, newNode(makeIndex())).get(key);
    const root = newNode(newLabel('all'));
    const nodes = new Array(parents.length);
    for (const stack of sums.used) {
        const {group, group_key: key, idle} = threadOf(stack);
        const node = nodes[stack] = parents[stack] >= 0 ?
            calleeOf(nodes[parents[stack]], functions[stack], () => functions[stack]) :
            (key ? calleeOf(root, key, () => newLabel(group)) : root);
        root.total += parents[stack] < 0 && key ? sums.totals[stack] : 0;
        node.total += sums.totals[stack];
        node.self += sums.selves[stack];
        node.calls += sums.calls[stack];
        node.idleTotal += idle ? sums.totals[stack] : 0;
        node.idleSelf += idle ? sums.selves[stack] : 0;
    }
    return root;
}

// Returns the data of a flame graph, as flame_graph.c would make it, with `idleSelves` too.
function flameOfRange(sums) {
    const labels = [];
    const pending = [[mergeStacks(sums, labels), 0]];
    const withLabels = (list, value) => list.concat(labels.map(() => value));
    const flame = {
        paths: timeline.paths, names: timeline.names.concat(labels), modules: withLabels(timeline.modules, null),
        addresses: withLabels(timeline.addresses, '0x0'), sorts: withLabels(timeline.sorts, ''),
        label_rows: data.flame.label_rows, depths: [], functions: [], totals: [], selves: [], calls: [], idleSelves: [],
    };
    const lastFirst = ([a], [b]) => BigInt(a) < BigInt(b) ? 1 : -1; // of groups, by their keys
    const lightestFirst = ([, a], [, b]) => (a.total - a.idleTotal) - (b.total - b.idleTotal) || a.total - b.total;
    while (pending.length) {
        const [node, depth] = pending.pop();
        flame.depths.push(depth);
        flame.functions.push(node.index);
        flame.totals.push(Math.round(node.total));
        flame.selves.push(Math.round(node.self));
        flame.calls.push(node.calls);
        flame.idleSelves.push(node.idleSelf);
        for (const [, callee] of [...node.callees ?? []].sort(depth + 1 < flame.label_rows ? lastFirst : lightestFirst))
            pending.push([callee, depth + 1]);
    }
    return flame;
}

// For each stack frame, the part of its total that ends in frames of this sort.
function totalsOfSort(flame, parents, sort) {
    const totals = flame.functions.map((index, frame) => flame.sorts[index] === sort ? flame.selves[frame] : 0);
    for (let frame = totals.length - 1; frame > 0; frame--)
        totals[parents[frame]] += totals[frame];
    return totals;
}

// Returns the rows of the table of functions, with the report's keys. As there, inlined code counts for the function
// that holds it, and only the outermost call of a recursion adds to the total.
function functionsOfRange(flame) {
    const {parents, ends} = linkFrames(flame);
    const [waiting, runnable] = ['waiting', 'runnable'].map(sort => totalsOfSort(flame, parents, sort));
    const tallies = new Map();
    const holders = [];
    flame.functions.forEach((index, frame) => {
        if (flame.depths[frame] < flame.label_rows)
            return;
        const isHeld = flame.sorts[index] === 'inlined' && flame.depths[frame] > flame.label_rows;
        if (!isHeld && !tallies.has(index))
            tallies.set(index, {self: 0, total: 0, calls: 0, idleSelf: 0, waiting: 0, runnable: 0, countedTo: 0});
        const tally = holders[frame] = isHeld ? holders[parents[frame]] : tallies.get(index);
        tally.self += flame.selves[frame];
        tally.idleSelf += flame.idleSelves[frame];
        tally.calls += flame.calls[frame];
        if (frame < tally.countedTo)
            return;
        tally.countedTo = ends[frame];
        tally.total += flame.totals[frame];
        tally.waiting += waiting[frame];
        tally.runnable += runnable[frame];
    });
    return [...tallies].map(([index, tally]) => ({
        ...functionRow(flame, index), partial: flame.sorts[index] === 'partial', calls: tally.calls,
        self_samples: tally.self, total_samples: tally.total, self_ns: tally.self * cellUnit,
        total_ns: tally.total * cellUnit, idle_self_ns: tally.idleSelf, waiting_ns: tally.waiting * cellUnit,
        runnable_ns: tally.runnable * cellUnit,
    }));
}

// The function by which a thread belongs to a team; imbalance.h explains both.
function teamOf(root, heaviestCallees) {
    const {functions} = timeline.stacks;
    const outermost = functions[heaviestCallees.get(root)];
    for (let stack = root; !isCalls && (stack = heaviestCallees.get(stack)) !== undefined;)
        if (timeline.modules[functions[stack]] !== timeline.modules[outermost])
            return functions[stack];
    return outermost;
}

// Returns the threads that ran in the range, each with its `team`, and the self `weights` of its functions.
function threadsOfRange(sums) {
    const {parents, functions} = timeline.stacks;
    const roots = new Map();
    const heaviestCallees = new Map();
    const holders = [];
    for (const stack of sums.used) {
        if (parents[stack] < 0) {
            roots.set(threadOf(stack), {root: stack, weights: new Map()});
            continue;
        }
        const isHeld = timeline.sorts[functions[stack]] === 'inlined' && stackPlaces.depths[stack];
        const holder = holders[stack] = isHeld ? holders[parents[stack]] : functions[stack];
        const {weights} = roots.get(threadOf(stack));
        weights.set(holder, (weights.get(holder) ?? 0) + sums.selves[stack]);
        if (sums.totals[stack] >= (sums.totals[heaviestCallees.get(parents[stack])] ?? 0))
            heaviestCallees.set(parents[stack], stack);
    }
    return [...roots].map(([thread, {root, weights}]) => ({...thread, team: teamOf(root, heaviestCallees), weights}));
}

function groupedBy(items, keyOf) {
    const groups = new Map();
    for (const item of items)
        (groups.get(keyOf(item)) ?? groups.set(keyOf(item), []).get(keyOf(item))).push(item);
    return [...groups.values()];
}

// Compares the members of some teams, which are lists of threads. `key` is the property that tells members apart.
function spreadsOf(teams, key) {
    const tallies = new Map();
    for (const team of teams.map(threads => groupedBy(threads, thread => thread[key]))) {
        for (const member of team) {
            for (const entries of groupedBy(member.flatMap(thread => [...thread.weights]), ([index]) => index)) {
                const [index, weight] = [entries[0][0], sum(entries.map(entry => entry[1]))];
                const tally = tallies.get(index) ?? {weights: [], members: 0, highest: 0};
                tallies.set(index, tally);
                tally.members += tally.team === team ? 0 : team.length;
                tally.team = team;
                tally.weights.push(weight);
                if (weight >= tally.highest)
                    Object.assign(tally, {highest: weight, slowest: member[0][key]});
            }
        }
    }
    return [...tallies].filter(([, {members}]) => members > 1).map(([index, {weights, members, highest, slowest}]) => ({
        ...functionRow(timeline, index), members, slowest, highest: Math.round(highest),
        mean: Math.floor(sum(weights) / members),
        lowest: weights.length < members ? 0 : Math.round(weights.reduce((a, b) => Math.min(a, b))),
    })).filter(row => row.highest > row.mean);
}

function imbalanceOfRange(sums) {
    const threads = threadsOfRange(sums);
    const busyTeams = process => groupedBy(process, thread => thread.team).filter(team => team.some(one => !one.idle));
    const processes = groupedBy(threads, thread => `${thread.process} ${thread.host}`);
    return {
        threads: processes.flatMap(process => spreadsOf(busyTeams(process), 'thread')),
        ranks: spreadsOf([threads.filter(thread => thread.rank !== null)], 'rank'),
    };
}

// Returns what the report shows of a range. `unplaced` is the weight of the cells that were too light to be kept, which
// is in their callers' totals but in no function's self weight.
function excerptOfRange(range) {
    const sums = sumCells(range);
    const flame = flameOfRange(sums);
    const unplaced = timeline.cells.left_out ? Math.round(flame.totals[0] - sum(sums.selves)) : 0;
    return {flame, functions: functionsOfRange(flame), imbalance: imbalanceOfRange(sums), unplaced, isRange: true};
}
