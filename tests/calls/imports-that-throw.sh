#!/usr/bin/env bash
# An exception passes through an import, whose stack frame ends at the landing pad even if that is in untraced code.
. "$(dirname "$0")/../lib/tracing.sh"

g++ -O2 "$here/thrower.cc" -o subject
graft record calls --imports --values auto -- ./subject word
expect_paths 'getppid|throw' <<'PATHS'
getppid 1
std::__throw_invalid_argument 1
PATHS
graft view | has '__throw_invalid_argument.* \(left\)'
graft view | has '__throw_invalid_argument\("stoi"\) \{'
