// Uses an HTML report as a person would, through its elements and events. See drive_page in html_reports.sh.
'use strict';

const HIGHLIGHT = '232,121,249,255'; // the colour of a stack frame that matches a search

function same(actual, wanted) {
    if (JSON.stringify(actual) !== JSON.stringify(wanted))
        throw new Error(`expected ${JSON.stringify(wanted)}, got ${JSON.stringify(actual)}`);
}

function holds(text, part) {
    if (!text.includes(part))
        throw new Error(`no "${part}" in "${text.slice(0, 500)}"`);
}

const one = selector => document.querySelector(selector);
const every = (selector, within = document) => [...within.querySelectorAll(selector)];
const textOf = selector => one(selector).textContent;
const withCommas = number => number.toLocaleString('en');
const expectedOf = name => expected.functions.find(row => row.name === name);

function searchFor(query) {
    one('#search').value = query;
    one('#search').dispatchEvent(new Event('input'));
}

function choose(selector, title) {
    one(selector).value = title;
    one(selector).dispatchEvent(new Event('change'));
}

function scrollDown(selector, top) {
    one(selector).scrollTop = top;
    one(selector).dispatchEvent(new Event('scroll'));
}

// The rows that exist, each as an object by the titles of the columns.
function rowsOf(table) {
    const titles = every(`${table} [role=columnheader]`).map(title => title.textContent);
    return every(`${table} [role=rowgroup] [role=row]`).map(
        row => Object.fromEntries([...row.children].map((cell, i) => [titles[i], cell.textContent])));
}

const namesInTable = () => rowsOf('#functions').map(row => row.function);
const sortBy = title => every('#functions [role=columnheader]').find(node => node.textContent === title).click();

// `keys` has the JSON's key for each title.
function tableEquals(table, rows, keys) {
    const titles = Object.keys(keys);
    const textIn = value => typeof value === 'number' ? withCommas(value) : value;
    same(rows.length > 1, true);
    same(rowsOf(table).map(row => titles.map(title => row[title])),
         rows.slice(0, 24).map(row => titles.map(title => textIn(row[keys[title]]))));
}

function mouse(type, node, x, y) {
    const box = node.getBoundingClientRect();
    const place = {clientX: Math.ceil(box.left + x), clientY: Math.ceil(box.top + y)};
    node.dispatchEvent(new MouseEvent(type, {...place, bubbles: true}));
}

function press(selector, ...keys) {
    for (const key of keys)
        one(selector).dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));
}

function slide(selector, value) {
    one(selector).value = value;
    ['input', 'change'].forEach(type => one(selector).dispatchEvent(new Event(type)));
}

const clickRow = (table, name) => every(`${table} .name`).find(cell => cell.textContent === name).click();
const clippedNumbers = () =>
    every('.number').filter(cell => cell.scrollWidth > cell.clientWidth).map(cell => cell.textContent);

// Compares a table with rows of a report, in any order. `keys` has the JSON's key for each title.
function hasRows(table, rows, keys) {
    const textIn = (row, key) => key.endsWith('_ns') ? durationText(row[key]) : withCommas(row[key]);
    same(rows.length > 0, true);
    same(rowsOf(table).map(row => Object.keys(keys).map(title => row[title]).join(' | ')).sort(),
         rows.map(row => Object.values(keys).map(key => textIn(row, key)).join(' | ')).sort());
}

// A place on the timeline is a track, a share of its width, and a depth; the strip has depth -1.
function trackPlace(track, share, depth) {
    const canvas = every('#tracks .track:not(.axis) canvas')[track];
    return [canvas, Math.floor(share * canvas.clientWidth), depth < 0 ? 22 : 26 + depth * 16 + 14];
}

function dragOver(track, fromShare, toShare, depth = -1) {
    mouse('mousedown', ...trackPlace(track, fromShare, depth));
    ['mousemove', 'mouseup'].forEach(type => mouse(type, ...trackPlace(track, toShare, depth)));
}

function findBar(track, name) {
    for (let depth = 0; depth < 12; depth++)
        for (let share = 0.002; share < 1; share += 0.004)
            if (tipAt(...trackPlace(track, share, depth))[0] === name)
                return [share, depth];
    throw new Error(`no bar is called ${name}`);
}

// Chooses the range that add_range has put into `expected`, and checks that the page gives its flags.
function chooseRange({first, end, from, until}) {
    slide('#from', first);
    slide('#until', end);
    const units = {ns: 1, us: 1e3, ms: 1e6, s: 1e9};
    const times = [...textOf('#range-flags').matchAll(/--(?:from|until) ([\d.]+)(\w+)/g)];
    same(times.map(([, number, unit]) => Math.round(number * units[unit])), [from, until]);
}

function tipAt(node, x, y) {
    mouse('mousemove', node, x, y);
    return one('#tip').hidden ? [] : [...one('#tip').children].map(line => line.textContent);
}

// Through another canvas, since Chromium logs a hint when a page's own is read twice.
function colorAt(canvas, x, y) {
    const pixel = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
    pixel.drawImage(canvas, -Math.floor(x), -Math.floor(y));
    return [...pixel.getImageData(0, 0, 1, 1).data];
}

// A place in the flame graph is a share of its width, and a depth.
function flamePlace(share, depth) {
    const canvas = one('#flame canvas');
    return [canvas, Math.floor(share * canvas.clientWidth), depth * 19 + 1 - one('#flame').scrollTop];
}

const frameTip = (share, depth) => tipAt(...flamePlace(share, depth));
const frameName = (share, depth) => frameTip(share, depth)[0];
const clickFrame = (share, depth) => mouse('click', ...flamePlace(share, depth));
const isHighlighted = (share, depth) => colorAt(...flamePlace(share, depth)).join() === HIGHLIGHT;

function findFrame(name) {
    for (let depth = 0; depth < 12; depth++)
        for (let share = 0.005; share < 1; share += 0.01)
            if (frameName(share, depth) === name)
                return [share, depth];
    throw new Error(`no frame is called ${name}`);
}

// The middle of the first cell of a heat map whose tip names the function.
function findCell(canvas, name) {
    const side = canvas.clientWidth / 96;
    for (let y = side / 2; y < canvas.clientHeight; y += side)
        for (let x = side / 2; x < canvas.clientWidth; x += side)
            if (tipAt(canvas, x, y).some(line => line.endsWith(`% ${name}`)))
                return [canvas, x, y];
    throw new Error(`no cell has ${name}`);
}
