#!/usr/bin/env bash
# Each export, decoded, has the report's figures. GRAFT_PERFETTO_PROTO may name Perfetto's own perfetto_trace.proto.
. "$(dirname "$0")/../lib/tracing.sh"

cp "${GRAFT_PERFETTO_PROTO:-$tests/lib/perfetto_subset.proto}" trace.proto
cp /usr/share/gocode/src/github.com/google/pprof/proto/profile.proto .
protoc --python_out=. trace.proto profile.proto

# decode FORMAT: into FORMAT.json.
decode() {
    graft export --to "$1" -o "$1"
    PYTHONPATH=$PWD /usr/bin/python3 "$tests/lib/decode_export.py" "$1" "$1" >"$1.json"
}

# expect_figures FORMAT KEY
expect_figures() {
    diff <(jq -S ".$2" "$1.json") <(jq -S ".functions | map({(.name): .$2} | select(.[] > 0)) | add" report.json)
}

g++ -O2 -pthread "$here/odd_names.cc" -o plain
objcopy --redefine-sym 'renamed=say "<a\b>" & é' plain subject
graft record calls --min-instructions 0 --stacks '^say' -- ./subject
report_holds '[.functions[].name] | contains(["say \"<a\\b>\" & é", "operator\"\" _km", "box<box<int> >::operator<"])'

for format in chrome perfetto pprof folded; do
    decode $format
    expect_figures $format self_ns
    [[ $format == folded ]] || expect_figures $format calls
done
for format in chrome perfetto; do
    jq -e '(.threads | index("a \"<thread>\"")) and (.stacks | length == 5 and all(startswith("in_thread")))' \
        $format.json
done
has '(^|;)in_thread\(void\*\);say "<a\\b>" & é [0-9]+$' folded

# Bytes that are no text, and the separators of folded stacks.
objcopy --redefine-sym $'renamed=bad\xff;\n\x01name' plain subject
graft record calls --min-instructions 0 -- ./subject
for format in chrome perfetto pprof folded; do
    decode $format
    jq -e '.self_ns | keys | any(startswith("bad") and endswith("name"))' $format.json
done

# Slices still nest where frames are left, resumed and unfinished.
build_traced g++ "$here/left_frames.cc"
for how in exception switch; do ./traced $how; done
graft report --json >report.json
for format in chrome perfetto; do
    decode $format
    jq -e --slurpfile report report.json '(.self_ns | add) == ($report[0].functions | map(.self_ns) | add)' $format.json
done
