#!/usr/bin/env bash
# labels: real long
. "$(dirname "$0")/../lib/real_suite.sh"

workload() {
    "$subjects/php" -n "$here/tour.php"
}

check_results() {
    has '^caught 3000$' "$1"
    has '^fiber gave 55$' "$1"
}

real_suite "$(command -v php)"
