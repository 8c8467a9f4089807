#!/usr/bin/env bash
# An ordinary user with only an installed Graft does four jobs, each by typing at most three lines from `graft --help`.
# labels: slow long
. "$(dirname "$0")/../lib/users.sh"
. "$tests/lib/installing.sh"

install_build
gcc -O2 -g "$here/newcomer.c" -o app

# follow PATTERN: the example under the heading that matches.
follow() {
    graft --help | sed -n "/^  # .*$1/,/^$/p" | grep '^  graft ' >steps
    expect_true "$(wc -l <steps) <= 3"
    as_user env -i PATH="$prefix/bin:/usr/bin:/bin" PID="${server-}" bash -e steps >out 2>err || fail "$(<err)"
    [[ $1 == application* ]] || expect_equal "$(<err)" "" # making a bundle shows its progress
}

follow 'application faster'
has '^Same output. fast is [0-9.]+ times as fast \(95% interval' out
is_rewritten "fast/root$PWD/app"

follow 'faster copy'
has '^Same output. app-fast is [0-9.]+ times as fast \(95% interval' out
is_rewritten app-fast

{ as_user ./app serve || true; } >started 2>/dev/null &
wait_for test -s started
server=$(<started)
trap 'kill "$server"; clean_up' EXIT
follow timeline
has ' sum_column \{' out
grep -qa sum_column timeline.pftrace
kill -0 "$server"

follow 'cache misses'
line=$(grep -n 'misses the most' "$here/newcomer.c" | cut -d : -f 1)
grep -A1 ' line$' out | has "newcomer.c:$line$"
