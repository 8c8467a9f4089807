#!/usr/bin/env bash
# Where namespaces are forbidden, the loader gives each file its original's path, or Graft says that it cannot.
. "$(dirname "$0")/../lib/running.sh"

without_namespaces true
not without_namespaces unshare --map-root-user --mount true
check_running without_namespaces
expect_no_leftovers

build_witness app/static -static -DSTATIC
make_bundle static app/static -- app/static
without_namespaces ./graft run static -- app/static >out 2>err
has '^stock' out
has 'static: runs unoptimized: .*graft install' err

# A bundle that has lost its library gets it back.
: >fast/run.so
expect_quietly "optimized $PWD/app/bin/fixed" env GRAFT_NO_NAMESPACES=1 ./graft run fast -- app/bin/fixed

# A library with more static TLS than the loader keeps spare makes the program start again, still optimized.
gcc -O2 -fPIC -shared -x c - -o app/lib/libwide.so <<<'
    __thread __attribute__((tls_model("initial-exec"))) char wide[100000];
    __attribute__((constructor)) void in_library(void) { wide[99999]++; }'
build_witness app/wide -Wl,--no-as-needed "$PWD/app/lib/libwide.so"
make_bundle wide app/wide -- app/wide
expect_quietly "optimized $PWD/app/wide" without_namespaces ./graft run wide -- app/wide
