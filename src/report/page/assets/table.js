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

function columnWidth(column, rows) {
    if (!column.format)
        return column.width ?? 'minmax(200px, 4fr)';
    const letters = Math.max(column.format(largest(rows.map(column.value))).length, column.title.length + 1);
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
    // set.
    constructor(id, columns, rows, sortedBy = 0) {
        this.columns = columns;
        this.rows = [...rows];
        this.titles = columns.map((column, index) => this.createTitle(column, index));
        this.body = element('div', {role: 'rowgroup'});
        this.status = note('', {id: `${id}-status`});
        const style = `--columns: ${columns.map(column => columnWidth(column, rows)).join(' ')}`;
        this.node = element('div', {id, class: 'table', role: 'table', tabindex: 0, style},
                            element('div', {role: 'row', class: 'titles'}, ...this.titles), this.body);
        this.node.addEventListener('scroll', () => this.draw());
        this.nameColumn = columns.find(column => column.isName);
        if (this.nameColumn)
            search.listeners.push(() => this.filter());
        this.markOrder(sortedBy, Boolean(columns[sortedBy].format));
        this.filter();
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
        this.shown = matches ? this.rows.filter(row => matches(row.name)) : this.rows;
        this.status.textContent = (matches ? `${countText(this.shown.length)} of ` : '') + countText(this.rows.length);
        this.node.setAttribute('aria-rowcount', this.shown.length + 1);
        this.body.style.height = `${this.shown.length * TABLE_ROW_HEIGHT}px`;
        this.node.scrollTop = 0;
        this.draw();
    }

    draw() {
        const first = Math.max(0, Math.floor(this.node.scrollTop / TABLE_ROW_HEIGHT) - 2);
        this.body.style.paddingTop = `${first * TABLE_ROW_HEIGHT}px`;
        this.body.replaceChildren(...this.shown.slice(first, first + TABLE_ROWS_IN_VIEW).map(
            row => element('div', {role: 'row'}, ...this.columns.map(column => tableCell(column, row)))));
    }
}

function tableCard(title, table) {
    return card(title, [table.status], table.node);
}

const functionsCard = (columns, rows, title = 'Functions') =>
    tableCard(title, new Table('functions', [functionColumn, moduleColumn, ...columns], rows, 2));
