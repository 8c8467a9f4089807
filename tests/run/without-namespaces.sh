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
