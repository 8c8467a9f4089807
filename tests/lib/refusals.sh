# shellcheck shell=bash
# For tests of what Graft refuses. Gives them a sound `./program`, and an `out/old` that no refusal may touch.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

echo 'int main(int count, char **words) { return count > 1 && !words[1][0]; }' >program.c
gcc -O2 program.c -o program
mkdir out
echo precious >out/old

expect_out_untouched() {
    expect_equal "$(ls -A out)" old
    expect_equal "$(cat out/old)" precious
}

# expect_refusal PATTERN COMMAND...
expect_refusal() {
    expect_error 1 "^graft: $1" "${@:2}"
    expect_out_untouched
}

# expect_file_refused FILE PATTERN: by each command that would rewrite it, and before any training starts.
expect_file_refused() {
    local message="$1: .*$2"
    expect_refusal "$message" graft optimize "$1" -o out/old --shuffle 1
    expect_refusal "$message" graft optimize "$1" -o out/old -- touch out/trained
    expect_refusal "$message" graft instrument counts "$1" -o out/old
    expect_refusal "$message" graft inspect "$1"
}
