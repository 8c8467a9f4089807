#!/usr/bin/env bash
# Dispatches through one table of labels share one clone of it, even if their index has to be restored.
. "$(dirname "$0")/../lib/passes.sh"

optimize_to plain --disable-pass switch-peeling
code_of plain threads_labels | grep -oE '0x[0-9a-f]+\(%rdx,%rcx,8\)' >loads
expect_equal "$(wc -l <loads)" 2
expect_equal "$(sort -u loads | wc -l)" 1
