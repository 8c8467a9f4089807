#!/usr/bin/env bash
# The program runs on, with one warning.
. "$(dirname "$0")/../lib/users.sh"

# expect_warning CAUSE FOLDER [RUNNER...]
expect_warning() {
    GRAFT_OUTPUT=$2 "${@:3}" ./counting train >out 2>err
    diff expected out
    expect_equal "$(wc -l <err)" 1
    has "^graft: cannot record into $PWD/$2: $1; the program runs on" err
}

gcc -O2 -D_GNU_SOURCE "$programs/new_processes.c" -o subject # it forks, and the child says nothing more
./subject train >expected
graft instrument counts subject -o counting

mkdir -m 555 locked
expect_warning 'it is not writable' locked as_user
expect_warning 'it is not writable' locked/data as_user
expect_warning 'no such folder' absent/data
expect_warning 'no such folder' subject
expect_warning 'no space left' limited prlimit --fsize=65536
graft report limited --json | jq -e '.lost == 1 and .functions == []'
graft report limited | has '^1 lost'

# Under `record`, GRAFT_OUTPUT is no remedy.
graft record counts --in subject -- prlimit --fsize=4096 ./subject train 2>&1 | has 'runs on. Have Graft record where'

# The warning itself must not end the program, when no one reads standard error or its file may not grow.
GRAFT_OUTPUT=absent/data perl -e 'pipe READER, WRITER; close READER; open STDERR, ">&WRITER"; $SIG{PIPE} = "DEFAULT";
    exec @ARGV' ./counting train | diff expected -
GRAFT_OUTPUT=absent/data prlimit --fsize=0 ./counting train 2>err | diff expected -
