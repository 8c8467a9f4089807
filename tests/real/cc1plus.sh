#!/usr/bin/env bash
# labels: real long
. "$(dirname "$0")/../lib/real_suite.sh"

smallest_traced=200

workload() {
    local flags
    for flags in '-O0 -fsanitize=undefined' '-O3 -g -march=x86-64-v3'; do
        # shellcheck disable=SC2086
        g++ -B "$subjects/" -std=c++20 -frandom-seed=1 $flags -c "$here/library_tour.cc" -o tour.o
        echo "object $(sha256sum <tour.o)"
    done
    echo '#include <map>
          std::map<int> wrong = 1;' | not g++ -B "$subjects/" -fsyntax-only -x c++ - 2>&1
}

check_results() {
    expect_equal "$(grep '^object' "$1" | sort -u | wc -l)" 2
    has 'wrong number of template arguments' "$1"
}

real_suite "$(g++ -print-prog-name=cc1plus)"
