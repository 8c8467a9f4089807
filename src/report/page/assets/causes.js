// The tables of a `memory` report that give the causes of misses: data, fields, callers, instructions and shared lines.
// memory.js runs next, and puts them in the report.
'use strict';

const MISS_PARTS = ['write', 'cold', 'capacity', 'conflict', 'coherence'];
const simulation = data.simulation;
const levels =
    data.machine.levels.map(level => ({...level, ...simulation[level.key], missesKey: `${level.key}_misses`}));
const dataLevel = levels.findIndex(level => level.key === 'l1d');

const missColumn = level => numberColumn(level.title, level.missesKey, level.misses);
const nameColumn = title => ({title, value: row => row.name, isName: true});
const textColumn = (title, value, width) => ({title, value, width});

// The columns that split a cache's misses. `prefix` starts their keys. A TLB has no such figures, and gets empty cells.
const partColumns = prefix => MISS_PARTS.map(part => ({
    title: part === 'write' ? 'writes' : part,
    value: row => row[`${prefix}${part}_misses`] ?? -1,
    format: count => count < 0 ? '' : countText(count),
}));

// The source line of an instruction or an allocation site, or else its address.
const placeText = place => place.file ? `${baseName(place.file)}:${place.line}` : place.address;

const ownerText = owner => owner.site ? `${owner.name} (${placeText(owner.site)})` : owner.name;

const cutNotes = rows =>
    rows.length < data.max_causes ? [] : [note(`The first ${countText(rows.length)} rows; graft simulate has all.`)];

// A table of L1D misses and their parts, and of the other levels with these keys.
function causeTable(id, leadingColumns, otherLevels, rows) {
    const columns = [...leadingColumns, missColumn(levels[dataLevel]), ...partColumns('l1d_'),
                     ...levels.filter(level => otherLevels.includes(level.key)).map(missColumn)];
    const table = new Table(id, columns, rows);
    table.sort(leadingColumns.length, true);
    return table;
}

function causeCard(title, table, ...notes) {
    return card(title, [table.status, ...notes], table.node);
}

const partsNote = () => note('The columns from writes to coherence split the L1D misses.');

function dataCards() {
    if (!simulation.data_is_complete)
        return [card('Misses by data', [note('The trace is from an older Graft, which noted no allocations.')])];
    const lowerLevels = ['l2', 'll', 'dtlb'];
    const owners = simulation.data.map(owner => ({module: '', ...owner, name: ownerText(owner)}));
    const fields = owners.flatMap(({fields = [], module, name}) =>
        fields.map(field => ({...field, module, name: `${field.name} in ${name}`})));
    const columns = [nameColumn('data'), moduleColumn, textColumn('kind', owner => owner.kind, '64px')];
    const ownerTable = causeTable('owners', columns, lowerLevels, owners);
    const cards = [causeCard('Misses by data', ownerTable, partsNote(), ...cutNotes(owners))];
    if (fields.length)
        cards.push(causeCard('Misses by field', causeTable('fields', [nameColumn('field')], lowerLevels, fields)));
    return cards;
}

function callersCard() {
    const chainText = ({chain, call}) =>
        chain.map((name, i) => i === 1 && call ? `${name} (${placeText(call)})` : name).join(' ← ');
    const rows = simulation.callers.map(row => ({...row, name: chainText(row)}));
    return causeCard('Misses by caller', causeTable('callers', [nameColumn('chain')], ['ll'], rows),
                     note(`Up to ${data.chain_depth} functions, the innermost first.`), ...cutNotes(rows));
}

function instructionsCard() {
    const rows = simulation.instructions.map(row => ({...row, name: `${row.function}+${addressText(row.offset)}`}));
    const columns = [{...nameColumn('instruction'), width: 'minmax(160px, 2fr)'}, moduleColumn,
                     textColumn('text', row => row.text, 'minmax(140px, 2fr)')];
    return causeCard('Misses by instruction', causeTable('instructions', columns, ['ll'], rows), ...cutNotes(rows));
}

const cacheLineColumn = textColumn('line', row => row.address, '150px');

function sharedLinesTable() {
    const columns = [
        nameColumn('data'), cacheLineColumn,
        textColumn('verdict', line => line.is_false ? 'false sharing' : 'true sharing', '110px'),
        numberColumn('writes', 'writes'), {title: 'threads', value: line => line.threads.length, format: countText},
        numberColumn('false contention', 'false_contention'), numberColumn('true contention', 'true_contention'),
    ];
    return new Table('sharing', columns, simulation.sharing.map(line => ({...line, name: ownerText(line)})), 3);
}

// What each thread does in each shared line, in the order of the lines.
function sharedAccessesTable() {
    const rows = simulation.sharing.flatMap((line, rank) => line.threads.flatMap(({thread, accesses}) => accesses.map(
        access => ({...access, thread, rank, address: line.address, name: access.name ?? line.name}))));
    const columns = [
        {...nameColumn('data'), width: 'minmax(120px, 2fr)'},
        {...cacheLineColumn, order: row => row.rank},
        numberColumn('thread', 'thread', 0, String),
        {...textColumn('bytes', row => `${row.offset}-${row.offset + row.size - 1}`, '80px'), order: row => row.offset},
        textColumn('field', row => row.field ?? '', 'minmax(90px, 1fr)'),
        numberColumn('writes', 'writes'),
        numberColumn('reads', 'reads'),
        textColumn('code', row => `${row.code.function} (${placeText(row.code)})`, 'minmax(200px, 3fr)'),
    ];
    return new Table('shared-accesses', columns, rows, 1);
}

function sharingCard() {
    if (!simulation.sharing.length)
        return card('Shared lines', [note('The threads contend for no cache line.')]);
    const lines = sharedLinesTable();
    const meaning = note('In false sharing the threads use different bytes of a line, so padding ends it.');
    return card('Shared lines', [lines.status, meaning, ...cutNotes(simulation.sharing)], lines.node,
                element('h3', {}, 'What each thread does in them'), sharedAccessesTable().node);
}
