# shellcheck shell=bash
# Opens the HTML reports of `report --html` in headless Chromium, and runs a test's script in each.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

# build_paged FLAG...: builds html/paged.c as ./subject.
# shellcheck disable=SC2120
build_paged() {
    gcc -O2 -g -pthread "$@" "$tests/html/paged.c" -o subject
}

# record_subject KIND ARGUMENT...: records ./subject into graft.data.
record_subject() {
    fast_graft record "$1" --in subject --min-instructions 0 -- ./subject "${@:2}"
}

# write_page OPTION...: writes the HTML report to page.html, and the JSON report of the same recording to expected.json.
# shellcheck disable=SC2120
write_page() {
    expect_equal "$(graft report --html page.html "$@")" 'Wrote page.html: open it in a browser.'
    fast_graft report --json "$@" >expected.json
}

# build_phases FLAG...: builds html/phases.c as ./subject.
# shellcheck disable=SC2120
build_phases() {
    gcc -O2 -g -pthread "$@" "$tests/html/phases.c" -o subject
}

# Prints the data of page.html.
page_data() {
    sed -n 's|^<script id="data" type="application/json">\(.*\)</script>$|\1|p' page.html
}

# add_report KEY OPTION...: puts the JSON report with these options into expected.json.
add_report() {
    fast_graft report --json "${@:2}" >part.json 2>/dev/null
    jq --arg key "$1" --slurpfile part part.json '.[$key] = $part[0]' expected.json >joined.json
    mv joined.json expected.json
}

# add_range KEY FROM UNTIL OPTION...: the same for the slices of the page's timeline between two shares of its length.
# The report gains `range`, which chooseRange takes.
add_range() {
    local range
    range=$(page_data | jq -c --argjson a "$2" --argjson b "$3" '.timeline | . as $t
        | {first: (.slices * $a | floor), end: (.slices * $b | ceil)}
        | .from = $t.start + .first * $t.slice_length | .until = $t.start + .end * $t.slice_length')
    add_report "$1" --from "$(jq .from <<<"$range")ns" --until "$(jq .until <<<"$range")ns" "${@:4}"
    jq --arg key "$1" --argjson range "$range" '.[$key].range = $range' expected.json >joined.json
    mv joined.json expected.json
}

# Queues a copy of page.html that runs the script on standard input. The script can use page_driver.js, and finds
# expected.json in the variable `expected`.
drive_page() {
    local copy
    copy=$(mktemp driven-XXXXXX.html)
    {
        cat page.html
        echo "<script>const expected = $(jq -c . expected.json | sed 's/</\\u003c/g');"
        cat "$tests/lib/page_driver.js" -
        echo 'console.log("passed");</script>'
    } >"$copy"
    echo "<iframe src=$copy width=1200 height=900></iframe>" >>queue.html
}

# open_pages FLAG...: opens all queued reports in one browser, since it is slow to start. Each script must reach its
# end, and nothing else may be logged: no exception, and no request that was blocked.
# shellcheck disable=SC2120
open_pages() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
        --disable-component-update --disable-sync --enable-logging=stderr "--user-data-dir=$(mktemp -d -p "$scratch")")
    ((EUID)) || flags+=(--no-sandbox)
    HOME=$scratch timeout -k 1 120 chromium "${flags[@]}" "$@" --dump-dom "file://$scratch/queue.html" >dom 2>log ||
        fail "Chromium failed: $(tail -n 5 log)"
    expect_equal "$(sed -n 's/, source: .*//; s/.*:CONSOLE[^ ]* //p' log)" "$(sed 's/.*/"passed"/' queue.html)"
}
