#!/usr/bin/env bash
# The write reaches only the stand-in, and Graft says so.
. "$(dirname "$0")/../lib/harness.sh"

unshare --map-root-user --mount true || skip "namespaces are forbidden here"
gcc -O2 "$programs/endings.c" -o subject
graft record counts --in subject -- sh -c './subject return 1; echo >>subject' 2>&1 |
    has 'warning: .*subject: the command wrote to it, which changed only its stand-in'
