# shellcheck shell=bash
# CPython's regression suite as a workload. The results are each module's verdict and the names of the cases that fail,
# since a few do fail on an interpreter that runs outside its installed place.
#
#     cpython_suite MODULE...
. "$(dirname "${BASH_SOURCE[0]}")/real_suite.sh"

interpreter=/usr/bin/python3.11

# regrtest JOBS MODULE...: runs the modules' tests. It always succeeds, since the caller judges the log.
regrtest() {
    LC_ALL=C.UTF-8 "${unprivileged[@]}" "$subjects/python3.11" -m test --verbose3 --timeout 1800 -j "$@" 2>&1 || true
}

# verdicts LOG: a line for each module. "env changed" means that its cases passed but left something behind, which the
# warnings that follow describe. One such change is expected: an instrumented interpreter that is started with an empty
# environment records into ./graft.data. A module passes only if that folder is all that its warnings speak of.
verdicts() {
    perl -0777 -ne '
        for (split /^(?=[\d:]+ load avg: )/m) {
            my ($module, $verdict) = /\A\S+ load avg: \S+ \[[ \d\/]+\] (test[\w.]+) ([a-z]+(?: [a-z]+)*(?: \(env changed\))?)/i or next;
            my $warnings = join "", /^Warning -- (.*\n)/mg;
            my $has_recording = $warnings =~ s/, .graft\.data\/.|.graft\.data\/.(?:, )?//g;
            $warnings =~ s/^files was modified by \S+\n  Before: (.*)\n  After:  \1 ?\n//mg;
            $verdict = "passed" if $verdict eq "failed (env changed)" && $has_recording && !$warnings;
            print "$module $verdict\n";
        }' "$1"
}

# Many cases wait for a fixed time, so a module that fails on a busy machine gets a second run, alone.
workload() {
    local failed
    regrtest $((2 * $(nproc))) "${modules[@]}" >first.log
    expect_equal "$(verdicts first.log | wc -l)" "${#modules[@]}"
    mapfile -t failed < <(verdicts first.log | awk '$2 != "passed" && $2 != "skipped" { print $1 }')
    if ((${#failed[@]})); then regrtest 1 "${failed[@]}"; fi >second.log
    cat second.log >&2
    {
        verdicts first.log | awk '$2 == "passed" || $2 == "skipped"'
        verdicts second.log
        sed -nE 's/^(FAIL|ERROR): ([^ ]+ [^ ]+).*/\1 \2/p' second.log
    } | sort -u
}

check_results() {
    local passed
    passed=$(grep -c ' passed$' "$1")
    echo "the original passes $passed of ${#modules[@]} modules"
    expect_true "$passed >= 0.85 * ${#modules[@]}"
}

cpython_suite() {
    modules=("$@")
    real_suite "$interpreter"
}
