#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

gcc -O2 "$programs/endings.c" -o subject
graft record calls -o whole --min-instructions 0 --stacks '^end$' -- ./subject return 20000

# expect_refused SUFFIX PATTERN COMMAND ARGUMENT...: the command gets the file as its first argument.
expect_refused() {
    rm -rf graft.data && cp -r whole graft.data
    "$3" graft.data/*."$1" "${@:4}"
    expect_error 1 "$2" graft report
    expect_error 1 "$2" graft export --to perfetto -o out
    not test -e out
    expect_status 1 graft view >/dev/null
}

expect_refused calls '\.calls: ' truncate -s 20
expect_refused calls '\.calls: .*damaged' truncate -s 200000
expect_refused calls '\.calls: ' overwrite 0 X
expect_refused calls '\.calls: .*version' overwrite 8 '\x63'
expect_refused calls '\.calls: .*damaged' overwrite 30 '\xff'
expect_refused calls '\.calls: .*damaged' overwrite 140005 '\xff\xff\xff' # no such function
expect_refused calls '\.calls: .*damaged' overwrite 140007 '\x3f'         # no such control word
expect_refused process 'has no \.process file' rm
expect_refused process '\.process: ' truncate -s 30
expect_refused process '\.process: .*damaged' overwrite 136 '\x77'
expect_refused module 'names a \.module file' rm
expect_refused module '\.module: ' truncate -s -1
expect_refused origins '\.origins: .*damaged' truncate -s -1
