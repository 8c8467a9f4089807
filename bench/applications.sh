# shellcheck shell=bash
# The workloads of Debian's applications. Each `use_` function sets the arrays `training` and `measured` to two commands
# of one process each, with different inputs.
# shellcheck disable=SC2034
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# use_clang [VERSION]
use_clang() {
    training=("clang++${1:+-$1}" -std=c++17 -O2 -S -o - "$workloads/containers.cc")
    measured=("clang++${1:+-$1}" -std=c++17 -O2 -S -o - "$workloads/streams.cc")
}

use_cc1plus() {
    g++ -E "$workloads/containers.cc" -o containers.ii
    g++ -E "$workloads/streams.cc" -o streams.ii
    local compile=("$(g++ -print-prog-name=cc1plus)" -fpreprocessed -quiet -O2 -frandom-seed=1 -o -)
    training=("${compile[@]}" containers.ii)
    measured=("${compile[@]}" streams.ii)
}

use_sqlite3() {
    for input in train measure; do
        for _ in {1..8}; do
            perl "$workloads/statements.pl" $input
            echo 'DROP TABLE IF EXISTS orders; DROP TABLE IF EXISTS visits;'
        done >$input.sql
    done
    training=(/usr/bin/sqlite3 :memory: '.read train.sql')
    measured=(/usr/bin/sqlite3 :memory: '.read measure.sql')
}

use_perl() {
    training=(/usr/bin/perl "$workloads/format.pl" train)
    measured=(/usr/bin/perl "$workloads/format.pl" measure)
}

use_python3.11() {
    training=(/usr/bin/python3.11 "$workloads/analyze.py" train)
    measured=(/usr/bin/python3.11 "$workloads/analyze.py" measure)
}

use_php() {
    training=(/usr/bin/php8.2 -n "$workloads/index.php" train)
    measured=(/usr/bin/php8.2 -n "$workloads/index.php" measure)
}

# Makes $cluster, with a database for each runner. PostgreSQL will not run as root, so commands start with $as_user.
make_cluster() {
    postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
    as_user=()
    ((EUID)) || as_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
    cluster=$(mktemp -d)
    trap 'rm -rf "$cluster"' EXIT
    chmod 1777 "$cluster"
    (cd / && "${as_user[@]}" "$postgres_bin/initdb" -D "$cluster/data" --no-sync &>/dev/null)
    for runner in {0..4}; do cp -a "$cluster/data" "$cluster/data$runner"; done
}

# Single-user mode runs the server's code with no clients to share the cores with.
use_postgres() {
    make_cluster
    perl "$workloads/statements.pl" train >"$cluster/train.sql"
    perl "$workloads/statements.pl" measure >"$cluster/measure.sql"
    # shellcheck disable=SC2016
    local single=("${as_user[@]}" sh -c 'cd / && exec "$1" --single -F -D "$2/data$RUNNER" postgres <"$2/$3.sql" 2>/dev/null'
        - "$postgres_bin/postgres" "$cluster")
    training=("${single[@]}" train)
    measured=("${single[@]}" measure)
}
