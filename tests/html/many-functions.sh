#!/usr/bin/env bash
# With 50,000 functions, each can be found, and the page holds only the rows in view.
# labels: slow long
. "$(dirname "$0")/../lib/html_reports.sh"

awk 'BEGIN {
    for (i = 0; i < 50000; i++) {
        printf ".type f%05d, @function\nf%05d: .cfi_startproc\nmov $%d, %%eax\nret\n.cfi_endproc\n", i, i, i
        printf ".size f%05d, . - f%05d\n", i, i
    }
    print ".globl main\n.type main, @function\nmain: .cfi_startproc"
    for (i = 0; i < 50000; i++)
        printf "call f%05d\n", i
    print "call f31415\nxor %eax, %eax\nret\n.cfi_endproc\n.size main, . - main\n.section .note.GNU-stack"
}' | gcc -x assembler - -o subject
for kind in counts calls; do
    record_subject $kind
    fast_graft report --html page.html >/dev/null
    echo "{\"kind\": \"$kind\"}" >expected.json
    drive_page <<'END'
searchFor('/^f\\d+$/');
holds(textOf('#functions-status'), '50,000 of 50,00');
sortBy('calls');
same([namesInTable()[0], every('*').length < 1000], ['f31415', true]);
sortBy('function');
scrollDown('#functions', 1e9);
same(namesInTable().pop(), 'f49999');
searchFor('f27182');
same(namesInTable(), ['f27182']);
if (expected.kind === 'calls') {
    const [canvas, , y] = flamePlace(0, findFrame('main')[1] + 1);
    holds(canvas.getContext('2d').getImageData(0, y, canvas.width, 1).data.join(), HIGHLIGHT);
}
END
done
open_pages
