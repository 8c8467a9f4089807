#!/usr/bin/env bash
# labels: real long
. "$(dirname "$0")/../lib/real_suite.sh"

# Debian's program is a launcher for libnode; the Node.js project's own build is one file.
node=$(command -v node)
libnode=$(ldd "$node" | awk '/libnode/ { print $3 }')

workload() {
    LD_LIBRARY_PATH=$subjects PATH=$subjects:$PATH node "$here/allocate_throw_hash.js"
}

check_results() {
    has '^caught 20000 ' "$1"
    has '^worker [0-9a-f]{64}$' "$1"
}

real_suite "${libnode:-$node}"
