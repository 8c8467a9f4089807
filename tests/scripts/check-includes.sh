#!/usr/bin/env bash
# scripts/check-includes accepts the tree, and rejects each kind of include that runs the wrong way.
. "$(dirname "$0")/../lib/harness.sh"

"$root/scripts/check-includes"

# check_tree FILE HEADER: checks a tree whose only file has this one include.
check_tree() {
    rm -rf tree
    mkdir -p tree/{src,runtime} "tree/$(dirname "$1")"
    echo "#include $2" >"tree/$1"
    "$root/scripts/check-includes" tree
}

expect_rejected() {
    expect_status 1 check_tree "$@" >findings
    expect_equal "$(<findings)" "$1:1:#include $2: this include runs the wrong way"
}

# Between folders, a file may include lower ones, but neither higher ones nor those on its own level.
check_tree src/cli/a.c '"base/a.h"'
expect_rejected src/base/a.c '"cli/a.h"'
expect_rejected src/process/a.c '"report/a.h"'
expect_rejected src/unlisted/a.c '"base/a.h"'

# The same holds for the parts of one folder.
check_tree src/rewrite/emit/a.c '"rewrite/plan/a.h"'
expect_rejected src/rewrite/plan/a.c '"rewrite/emit/a.h"'
expect_rejected src/rewrite/plan/a.c '"../emit/a.h"'
expect_rejected src/rewrite/layout/a.c '"rewrite/probes/a.h"'
expect_rejected runtime/a.c '"runtime/calls/a.h"'

# The runtime takes only a few headers from src/, and src/ takes only the runtime's ABI.
check_tree runtime/calls/a.c '"recording/calls/format.h"'
expect_rejected runtime/calls/a.c '"base/error.h"'
expect_rejected runtime/calls/a.c '"rewrite/plan/a.h"'
check_tree src/rewrite/emit/a.c '"runtime/abi/a.h"'
expect_rejected src/rewrite/emit/a.c '"runtime/calls/a.h"'
expect_rejected src/base/a.c '"runtime/abi/a.h"'

# Only the x86 folder knows the decoder.
check_tree src/binary/x86/a.c '<Zydis/Zydis.h>'
expect_rejected src/rewrite/program/a.c '<Zydis/Zydis.h>'
