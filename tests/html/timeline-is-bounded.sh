#!/usr/bin/env bash
# labels: real long
# However many calls and stacks there are, the timeline keeps only the heaviest, and says what a range's figures lack.
. "$(dirname "$0")/../lib/html_reports.sh"

cat >subject.c <<'END'
static void left(int), right(int);
static void left(int levels) { if (levels) left(levels - 1), right(levels - 1); }
static void right(int levels) { if (levels) left(levels - 1), right(levels - 1); }
int main(void) { for (int i = 0; i < 500; i++) left(10); }
END
gcc -O0 subject.c -o subject
record_subject calls
write_page
page_data | jq -e '.timeline | (.cells.totals | length | . > 100000 and . <= 200000) and .cells.left_out > 0
    and (.bars.totals | length | . > 25000 and . <= 50000)' >/dev/null
(($(stat -c %s page.html) < 8000000))
add_range part 0.2 0.8
drive_page <<'END'
same(expected.calls > 1e6, true);
holds(textOf('main'), 'have no bars');
chooseRange(expected.part.range);
holds(textOf('#caveats'), 'lower bounds');
const exact = name => expected.part.functions.find(row => row.name === name);
const shown = name => rowsOf('#functions').find(row => row.function === name);
same(shown('main').total, durationText(exact('main').total_ns));
same(Number(shown('left').calls.replaceAll(',', '')) < exact('left').calls, true);
END
open_pages
