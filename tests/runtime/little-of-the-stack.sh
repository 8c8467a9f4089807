#!/usr/bin/env bash
# Probes take at most 256 bytes beyond the red zone, also when they start the runtime or write a buffer out. While
# nothing is lost they take about half of that, which is all that OCaml's fibers leave.
. "$(dirname "$0")/../lib/harness.sh"

deepest() { sort -n | tail -n 1; }

gcc -O2 -D_GNU_SOURCE -pthread "$here/painted_stack.c" -o subject
own=$(./subject | deepest)
expect_true "$own < 128"

# Saving the flags, as in `step`, takes two more words. Values are read in C, which takes more.
with_values='calls --values step(str,str,hex)=int'
declare -A limits=([memory]=120 ['memory --physical']=120 [$with_values]=256)

for way in counts 'counts --exact' 'calls --min-instructions 0' 'calls --min-instructions 0 --stacks ^work$' memory \
    'memory --physical' "$with_values"; do
    read -ra options <<<"$way"
    graft instrument "${options[0]}" subject -o probed --function-restrict '^(work|step)$' "${options[@]:1}" >/dev/null
    rm -rf graft.data
    used=$(./probed | deepest)
    expect_true "$used > $own && $used <= $own + 128 + ${limits[$way]:-112}"
    expect_true "$(GRAFT_OUTPUT=absent/folder ./probed 2>/dev/null | deepest) <= $own + 128 + 256"
    graft report --json | jq -e '.lost == 0 and any(.functions[]; .name == "step")' >/dev/null
done
