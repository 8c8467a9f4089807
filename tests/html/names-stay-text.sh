#!/usr/bin/env bash
# Markup, quotes, separators and bytes that are no UTF-8 stay text, in names of functions and of files.
. "$(dirname "$0")/../lib/html_reports.sh"

build_paged -DROUNDS=10000
objcopy --redefine-sym 'leaf=</script><script>document.title="run"</script><img src=x>' \
    --redefine-sym $'heavy=<!--<script>"\'`${1}&amp;\\\xe2\x80\xa8\n' --redefine-sym $'light=<b>\xff\xc3' \
    subject '<img src=x>'
for kind in counts calls memory; do
    fast_graft record $kind -o '<i>.data' --in './<img src=x>' --min-instructions 0 -- './<img src=x>'
    write_page '<i>.data'
    drive_page <<'END'
const names = ['<\/script><script>document.title="run"<\/script><img src=x>',
               '<\!--<script>"\'`${1}&amp;\\\\u2028\\x0a', '<b>\\xff\\xc3'];
same(names.filter(name => !namesInTable().includes(name)), []);
same([document.title, rowsOf('#functions')[0].module], [`<i>.data: ${expected.kind}`, '<img src=x>']);
if (expected.kind === 'calls') {
    clickFrame(...findFrame(names[0]));
    findBar(0, names[0]);
    clickRow('#functions', names[0]);
    same(rowsOf('#callers').map(row => row.function).sort(), names.slice(1));
    holds(textOf('#tracks button'), '<img src=x>');
    same(textOf('#legend'), '<img src=x>');
}
if (expected.kind === 'counts')
    findCell(one('#after canvas'), names[0]);
same(every('img, i, #tip b, .name *'), []);
searchFor('"\'`${1}&amp;\\');
same(namesInTable(), [names[1]]);
END
done
open_pages
