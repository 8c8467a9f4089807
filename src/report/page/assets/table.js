// The HTML report's table, which can be sorted and searched. Only the rows in view exist as elements, so a table may
// have any number of rows.
'use strict';

const TABLE_ROW_HEIGHT = 26; // as in style.css
const TABLE_ROWS_IN_VIEW = 24;

// Makes a column of the numbers row[key]. Any column has a `title`, and a function `value` that takes a row. A column
// of numbers also has a `format`; if it has a `whole`, each cell shows its share of that as a bar.
function numberColumn(title, key, whole = 0, format = countText) {
    return {title, value: row => row[key] ?? 0, format, whole};
}

const moduleColumn = {title: 'module', value: row => baseName(row.module), width: 'minmax(90px, 1fr)'};
const functionColumn = {title: 'function', value: row => row.name + (row.partial ? ' (partial)' : ''), isName: true};

// The longest text need not be the largest number's: "301.00 ms" is longer than "1.40 s". So this tries a number of
// each sign and order of magnitude.
function longestText(column, rows) {
    const examples = new Map();
    for (const value of rows.map(column.value)) {
        const magnitude = Math.floor(Math.log10(Math.abs(value) + 1)) * 2 + (value < 0);
        if (Math.abs(value) >= Math.abs(examples.get(magnitude) ?? 0))
            examples.set(magnitude, value);
    }
    return largest([...examples.values()].map(value => column.format(value).length));
}

function columnWidth(column, rows) {
    if (!column.format)
        return column.width ?? 'minmax(200px, 4fr)';
    const letters = Math.max(longestText(column, rows), column.title.length + 1);
    return `calc(${Math.max(letters, 7)}ch + 24px)`;
}

function tableCell(column, row) {
    const value = column.value(row);
    if (!column.format) {
        const text = printable(value);
        return element('div', {role: 'cell', class: column.isName ? 'name' : '', title: text}, text);
    }
    const share = percentText(value, column.whole);
    const looks = column.whole ? {class: 'number shared', style: `--share: ${share}`, title: share} : {class: 'number'};
    return element('div', {role: 'cell', ...looks}, column.format(value));
}

class Table {
    // `rows` must already be sorted by column number `sortedBy`. A search filters the rows if some column has `isName`
    // set, unless `ignoresSearch` is. `choose` is called with a row that is clicked, or picked with the keyboard.
    constructor(id, columns, rows, sortedBy = 0, {choose, ignoresSearch} = {}) {
        this.head = element('div', {role: 'row', class: 'titles'});
        this.body = element('div', {role: 'rowgroup'});
        this.status = note('', {id: `${id}-status`});
        this.node = element('div', {id, class: 'table', role: choose ? 'grid' : 'table', tabindex: 0}, this.head,
                            this.body);
        this.node.addEventListener('scroll', () => this.draw());
        this.nameColumn = !ignoresSearch && columns.find(column => column.isName);
        if (this.nameColumn)
            search.listeners.push(() => this.filter());
        if (choose)
            this.listenForChoice(choose);
        this.setColumns(columns, rows);
        this.markOrder(sortedBy, Boolean(columns[sortedBy].format));
        this.filter();
    }

    setColumns(columns, rows) {
        this.columns = columns;
        this.rows = [...rows];
        this.titles = columns.map((column, index) => this.createTitle(column, index));
        this.head.replaceChildren(...this.titles);
        this.node.style.setProperty('--columns', columns.map(column => columnWidth(column, rows)).join(' '));
    }

    // Shows other rows, in any order. They are sorted as before, or by the first numbers if that column is gone.
    replace(columns, rows) {
        const same = columns.findIndex(column => column.title === this.columns[this.sortedBy].title);
        this.setColumns(columns, rows);
        this.sort(same < 0 ? columns.findIndex(column => column.format) : same, same < 0 || this.descends);
    }

    // `cursor` is the row that was last clicked or moved to.
    listenForChoice(choose) {
        const pick = () => this.shown.includes(this.cursor) && choose(this.cursor);
        const step = count => () => this.moveCursor(this.shown.indexOf(this.cursor) + count);
        this.body.addEventListener('click', event => {
            const node = event.target.closest('[role=row]');
            this.cursor = this.shown[node?.getAttribute('aria-rowindex') - 2];
            this.draw();
            pick();
        });
        addKeys(this.node, {
            ArrowDown: step(1), ArrowUp: step(-1), PageDown: step(16), PageUp: step(-16), Home: step(-Infinity),
            End: step(Infinity), Enter: pick, ' ': pick,
        });
    }

    moveCursor(wanted) {
        const index = clamp(wanted, 0, this.shown.length - 1);
        const lowestTop = (index + 2) * TABLE_ROW_HEIGHT - this.node.clientHeight; // the titles take a row too
        this.cursor = this.shown[index];
        this.node.scrollTop = clamp(this.node.scrollTop, lowestTop, index * TABLE_ROW_HEIGHT);
        this.draw();
    }

    createTitle(column, index) {
        const title = element('button', {role: 'columnheader', class: column.format ? 'number' : ''}, column.title);
        title.addEventListener('click', () =>
            this.sort(index, index === this.sortedBy ? !this.descends : Boolean(column.format)));
        return title;
    }

    markOrder(index, descends) {
        this.titles[this.sortedBy]?.removeAttribute('aria-sort');
        this.titles[index].setAttribute('aria-sort', descends ? 'descending' : 'ascending');
        this.sortedBy = index;
        this.descends = descends;
    }

    sort(index, descends) {
        const column = this.columns[index];
        const keyed = this.rows.map(row => ({row, key: (column.order ?? column.value)(row)}));
        keyed.sort((a, b) => ((a.key > b.key) - (a.key < b.key)) * (descends ? -1 : 1));
        this.rows = keyed.map(entry => entry.row);
        this.markOrder(index, descends);
        this.filter();
    }

    filter() {
        const matches = this.nameColumn && search.matches;
        this.shown = matches ? this.rows.filter(row => matches(row.name, row.module)) : this.rows;
        this.status.textContent = (matches ? `${countText(this.shown.length)} of ` : '') + countText(this.rows.length);
        this.node.setAttribute('aria-rowcount', this.shown.length + 1);
        this.body.style.height = `${this.shown.length * TABLE_ROW_HEIGHT}px`;
        this.node.scrollTop = 0;
        this.draw();
    }

    draw() {
        const first = Math.max(0, Math.floor(this.node.scrollTop / TABLE_ROW_HEIGHT) - 2);
        this.body.style.paddingTop = `${first * TABLE_ROW_HEIGHT}px`;
        this.node.removeAttribute('aria-activedescendant');
        this.body.replaceChildren(
            ...this.shown.slice(first, first + TABLE_ROWS_IN_VIEW).map((row, i) => this.createRow(row, first + i)));
    }

    createRow(row, index) {
        const cells = this.columns.map(column => tableCell(column, row));
        const node = element('div', {role: 'row', 'aria-rowindex': index + 2}, ...cells);
        if (row === this.cursor) {
            fill(node, {id: `${this.node.id}-cursor`, 'aria-selected': true}, []);
            this.node.setAttribute('aria-activedescendant', node.id);
        }
        return node;
    }
}

function tableCard(title, table) {
    return card(title, [table.status], table.node);
}

const functionsCard = (columns, rows, title = 'Functions') =>
    tableCard(title, new Table('functions', [functionColumn, moduleColumn, ...columns], rows, 2));
