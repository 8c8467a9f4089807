#!/usr/bin/env bash
. "$(dirname "$0")/../lib/users.sh"

gcc -O2 "$programs/endings.c" -o subject
gcc -O1 "$programs/endings.c" -o other
cp subject twin
echo before >out

expect_error 1 'training command failed with status 7' graft optimize subject -o out -- ./subject _exit 1
expect_error 1 'training command failed with status 137' graft optimize subject -o out -- ./subject kill 1
expect_error 1 'absent: cannot run it' graft optimize subject -o out -- ./absent
expect_error 1 'subject: the training command .true. never ran it' graft optimize subject -o out -- true
expect_error 1 'never ran it' graft optimize subject -o out -- sh -c './twin return 1 >/dev/null'

graft record counts -- ./other return 1
expect_error 1 'graft.data: is a profile of another build' graft optimize subject -o out --profile graft.data
graft record counts -o true.data --in /usr/bin/true -- /usr/bin/true
expect_error 1 'true.data: has no counts of subject, only of .*true' graft optimize subject -o out --profile true.data
graft record counts -o empty.data --in subject -- true
expect_error 1 'empty.data: holds no counts' graft optimize subject -o out --profile empty.data
expect_error 1 'absent: No such file' graft optimize subject -o out --profile absent

# Without build IDs, the code tells builds apart, and stripping does not.
gcc -O2 -Wl,--build-id=none "$programs/endings.c" -o subject
gcc -O1 -Wl,--build-id=none "$programs/endings.c" -o other
graft record counts -- ./subject return 1
expect_error 1 'is a profile of another build' graft optimize other -o out --profile graft.data
expect_equal "$(cat out)" before
strip subject
graft optimize subject -o out --profile graft.data
expect_no_leftovers
