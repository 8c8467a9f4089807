#!/usr/bin/env bash
# Tracks come a page at a time, and a thread that only waits comes last, there and in the table.
. "$(dirname "$0")/../lib/html_reports.sh"

cat >subject.c <<'END'
#include <pthread.h>
#include <time.h>
#include <unistd.h>
static int ends[2];
static void *brief(void *unused) { return unused; }
static void *doze(void *letter) { return read(ends[0], letter, 1) ? letter : 0; }
static void toil(void) { for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;); }
int main(void)
{
    pthread_t sleeper, other;
    char letter;
    if (pipe(ends) || pthread_create(&sleeper, 0, doze, &letter))
        return 1;
    for (int i = 0; i < 60; i++)
        if (pthread_create(&other, 0, brief, 0) || pthread_join(other, 0))
            return 1;
    toil();
    return close(ends[1]) || pthread_join(sleeper, 0);
}
END
gcc -O0 -pthread subject.c -o subject
record_subject calls
write_page --by thread
drive_page <<'END'
const labels = () => every('#tracks [aria-expanded]').map(toggle => toggle.textContent);
same([labels().length, textOf('#more-tracks')], [40, 'Show more threads (22 left)']);
one('#more-tracks').click();
const sleeper = expected.groups.find(group => group.functions.some(row => row.name === 'doze'));
same([labels().length, one('#more-tracks').hidden], [62, true]);
same(labels().slice(-expected.idle_threads).includes(`${sleeper.thread} subject (idle)`), true);
slide('#from', 1);
same(namesInTable().indexOf('doze') > namesInTable().indexOf('main'), true);
END
open_pages
