# shellcheck shell=bash
# Checks that Graft refuses bad input with one line, and writes nothing. Sourcing this builds a sound ./program, and
# makes a file out/old that no refusal may touch.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

echo 'int main(int count, char **words) { return count > 1 && !words[1][0]; }' >program.c
gcc -O2 program.c -o program
mkdir out
echo precious >out/old

expect_out_untouched() {
    expect_equal "$(ls -A out)" old
    expect_equal "$(cat out/old)" precious
}

# expect_refusal PATTERN COMMAND...: expects status 1, a matching message, and no change in out/.
expect_refusal() {
    expect_error 1 "^graft: $1" "${@:2}"
    expect_out_untouched
}

# expect_file_refused FILE PATTERN: expects each command that would rewrite the file to refuse it, before any training
# starts.
expect_file_refused() {
    local message="$1: .*$2"
    expect_refusal "$message" graft optimize "$1" -o out/old --shuffle 1
    expect_refusal "$message" graft optimize "$1" -o out/old -- touch out/trained
    expect_refusal "$message" graft instrument counts "$1" -o out/old
    expect_refusal "$message" graft inspect "$1"
}
