#!/usr/bin/env bash
. "$(dirname "$0")/../lib/refusals.sh"

limited=(prlimit --fsize=8192 "$build/graft-sanitized")
expect_refusal 'out/old: cannot write: File too large' "${limited[@]}" optimize program -o out/old --shuffle 1
expect_refusal 'out/old: cannot write: File too large' "${limited[@]}" instrument counts program -o out/old
