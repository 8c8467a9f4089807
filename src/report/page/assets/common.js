// What the HTML reports of all kinds share: the data, the forms of numbers, cards, the search box and tooltips.
// table.js runs next, and then the script for the recording's kind, which calls showReport.
//
// Text from a recording is not trusted. It goes only into text nodes and onto canvases, never into markup.
'use strict';

const data = JSON.parse(document.getElementById('data').textContent);
const report = data.report;
const darkScheme = matchMedia('(prefers-color-scheme: dark)');
const numberFormat = new Intl.NumberFormat('en');

function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes))
        node.setAttribute(name, value);
    node.append(...children);
    return node;
}

const element = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const note = (text, attributes = {}) => element('p', {class: 'note', ...attributes}, text);
const warning = text => element('p', {class: 'warning'}, text);

const sum = numbers => numbers.reduce((total, number) => total + number, 0);
const largest = numbers => numbers.reduce((most, number) => Math.max(most, number), 0);

const countText = count => numberFormat.format(count);
const percentText = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;
const addressText = address => `0x${address.toString(16)}`;
const baseName = path => path.slice(path.lastIndexOf('/') + 1);

// Spells out control characters, line separators, and the marks that would reverse the text around them.
function printable(text) {
    return text.replace(/[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, letter => {
        const digits = letter.charCodeAt(0).toString(16);
        return digits.length > 2 ? `\\u${digits}` : `\\x${digits.padStart(2, '0')}`;
    });
}

function scaledText(value, step, units, digits) {
    let unit = 0;
    for (; value >= step && unit < units.length - 1; unit++)
        value /= step;
    return `${digits(value, unit)} ${units[unit]}`;
}

const durationText = nanoseconds =>
    scaledText(nanoseconds, 1000, ['ns', 'µs', 'ms', 's'], (value, unit) => value.toFixed(unit ? 2 : 0));
const sizeText = bytes => scaledText(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB'], value => +value.toFixed(1));

const styleValue = name => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

const counted = (count, plural) => [countText(count), count === 1 ? plural.slice(0, -1) : plural];

// Makes a row of headline figures. Each argument is a pair of a value and its label.
function figures(...pairs) {
    return element('div', {class: 'figures'},
                   ...pairs.map(([value, label]) => element('div', {}, element('b', {}, value), note(label))));
}

function card(title, headingExtras, ...children) {
    return element('section', {class: 'card'},
                   element('div', {class: 'heading'}, element('h2', {}, title), ...headingExtras), ...children);
}

function button(attributes, label, press) {
    const node = element('button', attributes, label);
    node.addEventListener('click', press);
    return node;
}

// Runs the action that is named after a key, such as `ArrowUp`, while the node itself has the focus.
function addKeys(node, actions) {
    node.addEventListener('keydown', event => {
        if (event.target !== node || event.altKey || event.ctrlKey || event.metaKey || !actions[event.key])
            return;
        event.preventDefault();
        actions[event.key]();
    });
}

const clamp = (number, lowest, highest) => Math.max(lowest, Math.min(number, highest));

function chooser(label, titles, choose) {
    const select = element('select', {'aria-label': label}, ...titles.map(title => element('option', {}, title)));
    select.addEventListener('change', () => choose(select.selectedIndex));
    return select;
}

const search = {
    box: element('input', {
        id: 'search', type: 'search', placeholder: 'Search: text, /pattern/ or module:name',
        'aria-label': 'Search names and modules',
    }),
    matches: null, // a function that tests a name and its module's path; null while the box is empty
    listeners: [],
};

// Returns a test of names. Names are full of brackets and stars, so a query is plain text unless it is /in slashes/.
function textMatcherOf(query) {
    const pattern = /^\/(.+)\/$/.exec(query);
    const expression = pattern ? new RegExp(pattern[1]) : new RegExp(query.replace(/[^\w\s]/g, '\\$&'), 'i');
    return name => expression.test(name);
}

// A query may begin with module:TEXT, module:/PATTERN/ or module:"EXACT NAME", which tests the name of the file.
function matcherOf(query) {
    const [, quoted, plain, rest] = /^module:(?!:)(?:("(?:[^"\\]|\\.)*")|(\S*))\s*(.*)$/.exec(query) ?? [];
    if (rest === undefined)
        return textMatcherOf(query);
    const exact = quoted && JSON.parse(quoted);
    const [isModule, isName] = [quoted ? file => file === exact : textMatcherOf(plain), textMatcherOf(rest)];
    return (name, path) => Boolean(path) && isModule(baseName(path)) && isName(name);
}

function setSearch(query) {
    search.box.value = query;
    search.box.dispatchEvent(new Event('input'));
}

search.box.addEventListener('input', () => {
    try {
        search.matches = search.box.value ? matcherOf(search.box.value) : null;
    } catch {
        search.box.setAttribute('aria-invalid', true);
        return;
    }
    search.box.removeAttribute('aria-invalid');
    search.listeners.forEach(listener => listener());
});

const tip = element('div', {id: 'tip', hidden: ''});

// Gives a node a tooltip. `describe` takes the pointer's x and y within the node. It returns an array of a title and
// further lines, or null for no tooltip.
function addTip(node, describe) {
    node.addEventListener('mouseleave', () => tip.hidden = true);
    node.addEventListener('mousemove', event => {
        const lines = describe(...placeIn(node, event));
        tip.hidden = !lines;
        if (!lines)
            return;
        tip.replaceChildren(...lines.map((line, i) => element('div', i ? {} : {class: 'name'}, printable(line))));
        tip.style.left = '0';
        const fitsBelow = event.clientY + 18 + tip.offsetHeight < innerHeight;
        tip.style.top = `${fitsBelow ? event.clientY + 18 : event.clientY - 8 - tip.offsetHeight}px`;
        tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
    });
}

function placeIn(node, event) {
    const box = node.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
}

// Clears the canvas, and gives a context that draws in CSS pixels.
function beginDrawing(canvas, height) {
    canvas.style.height = `${height}px`;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const context = canvas.getContext('2d');
    context.scale(devicePixelRatio, devicePixelRatio);
    return context;
}

// Calls `draw` now, and whenever the size or the colour scheme changes. Call this after showReport, since widths are
// known only once the document is complete.
function keepDrawn(draw) {
    addEventListener('resize', draw);
    darkScheme.addEventListener('change', draw);
    draw();
}

// Puts the report into the document. `lostWhat` says what the report's `lost` counts.
function showReport(totals, lostWhat, ...sections) {
    const recording = printable(data.recording);
    const main = element('main', {}, element('section', {class: 'card', id: 'totals'}, totals));
    document.title = `${recording}: ${report.kind}`;
    if (report.lost)
        main.append(warning(`${countText(report.lost)} lost: ${lostWhat}.`));
    main.append(...(report.functions.length ? sections : [warning('Nothing was recorded.')]));
    const title = element('h1', {}, `Graft ${report.kind}`, element('span', {}, recording));
    document.body.append(element('header', {}, title, search.box), main, tip);
}
