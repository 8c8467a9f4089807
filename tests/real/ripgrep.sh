#!/usr/bin/env bash
# labels: real long
. "$(dirname "$0")/../lib/real_suite.sh"

headers=/usr/include/linux

search() {
    "$subjects/rg" --no-config "$@"
}

workload() {
    search --threads 4 --count 'struct \w+ \{' "$headers" | sort
    search --sort path --ignore-case --word-regexp --context 1 'deprecated|obsolete' "$headers" | cksum
    search --sort path --multiline -o --replace "<\$name>" 'enum (?P<name>\w+) \{[^}]*\}' "$headers" | cksum
    search --json --fixed-strings EPERM /usr/include/asm-generic/errno-base.h | grep '"type":"match"'
    expect_status 2 search '(unclosed' "$headers" 2>&1
}

check_results() {
    has "^$headers/elf.h:[0-9]+$" "$1"
    has 'unclosed group' "$1"
}

real_suite "$(command -v rg)"
