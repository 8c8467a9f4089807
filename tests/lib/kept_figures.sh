# shellcheck shell=bash
# Prints the figures that Graft reads from a set of kept recordings, which is unpacked in the current folder.
# scripts/keep-recordings uses this too, so it does not depend on harness.sh; the caller defines `graft`.

# figure_of NAME COMMAND...: prints the command's JSON as the value of NAME in an object.
figure_of() {
    "${@:2}" | jq --compact-output --arg name "$1" '{($name): .}'
}

as_lines() { jq --raw-input . | jq --slurp .; }

# exported KIND FORMAT [OPTION...]: prints the recording in that format.
exported() {
    graft export "$1" --to "$2" -o "$1.$2" "${@:3}"
    cat "$1.$2"
}

report_of_merged() {
    graft merge "$1" -o "$1.merged"
    graft report "$1.merged" --json
}

counts_figures() {
    figure_of counts.blocks graft report counts --json --blocks
    exported counts fdata --in program | sort | figure_of counts.fdata as_lines
    graft optimize program --profile counts -o again --json |
        figure_of counts.optimize jq '{instructions, taken_branches_before}'
}

stack_figures() {
    figure_of "$1.tree" graft report "$1" --json --tree --by thread
    exported "$1" folded | sort | figure_of "$1.folded" as_lines
    exported "$1" pprof | gzip -d | grep -aoE 'touch|rare|spin' | sort -u | figure_of "$1.pprof" as_lines
}

calls_figures() {
    graft view calls | grep -oE '\w+ \{|\} \w+|0x\w+' | sort | uniq -c | figure_of calls.view as_lines
    exported calls chrome | figure_of calls.chrome jq '[.traceEvents[] | select(.ph == "B")] |
        {entries: length, callers: [.[].args.stack // empty | scan("0x[0-9a-f]+")]}'
    exported calls perfetto | grep -aoE 'touch|rare' | sort -u | figure_of calls.perfetto as_lines
}

memory_figures() {
    local thread
    graft view memory | grep -oE '(fetch|load|store) +0x[0-9a-f]+ +[0-9]+|physical +0x[0-9a-f]+ +0x[0-9a-f]+' |
        tr -s ' ' >memory.view
    { wc -l <memory.view && sha256sum <memory.view; } | figure_of memory.view as_lines
    figure_of memory.simulate graft simulate memory --json
    figure_of memory.physical graft simulate memory --json --physical
    thread=$(graft report memory --json | jq '[.threads[].thread] | max')
    exported memory champsim --thread "$thread" | figure_of memory.champsim wc -c
    graft export memory --to drmemtrace -o memory.drmemtrace
    find memory.drmemtrace -name '*.gz' -exec gzip -t {} \; -print | figure_of memory.drmemtrace wc -l
}

# The figures of what version 1 could not record.
version_2_figures() {
    local name
    for name in summary values flight; do
        figure_of "$name.tree" graft report "$name" --json --tree
    done
    graft view values | grep -oE 'rare\(.*\)' | figure_of values.view as_lines
    figure_of samples.window graft report samples --json --from 10ms
    figure_of memory.data graft simulate memory --json --by data
}

# Prints the original function and line for each byte of new code. Equal answers in a row are printed once, with their
# number.
map_figures() {
    local start size
    read -r start size < <(readelf -SW optimized | sed -nE 's/.*\.graft\.text +\w+ +(\w+) \w+ (\w+) .*/\1 \2/p')
    seq $((16#$start)) $((16#$start + 16#$size - 1)) | xargs printf '%x\n' |
        graft symbolize -e optimized -fps | uniq -c | figure_of map as_lines
}

# Prints all figures, as one JSON object a line.
kept_figures() {
    local kind
    for kind in counts calls memory samples; do
        figure_of "$kind.report" graft report "$kind" --json
        figure_of "$kind.merged" report_of_merged "$kind"
    done
    counts_figures
    stack_figures calls
    stack_figures samples
    calls_figures
    memory_figures
    map_figures
    if [[ -e summary ]]; then version_2_figures; fi
}
