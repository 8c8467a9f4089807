#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/tracing.sh"

stacks_of() { graft view | grep -F " $1 {" | sed -E 's/^[^<]*//; s/ at [^ ]*//g'; }

for flag in -pie -no-pie -static -static-pie; do
    gcc -O2 -g $flag "$here/many_threads.c" -pthread -o subject
    # The callers are copies in one case, and untraced originals in the other.
    for others in --min-instructions=0 '--function-restrict=^work$'; do
        graft instrument calls subject -o traced --stacks '^work$' "$others"
        trace 1 2 3 fork
        expect_equal "$(stacks_of work | grep -c '^<- work_rounds <- thread_main <- ')" 12
        graft view >lines
        has 'work \{ <- work_rounds at [^ ]*many_threads.c:[0-9]+ <-' lines
        not grep -E 'cut stack|unknown|work_rounds \{ <-' lines
    done
done

# Under `record`, the stand-ins are gone by the time that the stacks are read. The second library takes the first one's
# place, with other unwind rules.
gcc -O2 -D_GNU_SOURCE "$here/reloading_host.c" -o host
gcc -O2 -fPIC -shared -DNAME=in_first "$here/calling_plugin.c" -o first.so
gcc -O2 -fPIC -shared -DNAME=in_other -DFRAME_SIZE=900 "$here/calling_plugin.c" -o other.so
for plugins in --min-instructions=0 '--module-restrict=host$'; do
    graft record calls --stacks called_back "$plugins" -- ./host 2 ./first.so ./other.so >places
    expect_true "$(sort -u places | wc -l) < 4"
    stacks_of called_back | cut -d ' ' -f 2,4,6 |
        diff - <(printf '%s enter_plugin main\n' in_first in_other in_first in_other)
done

# Through a signal frame, from another stack.
gcc -O2 "$here/signal_storm.c" -o subject
graft record calls --stacks on_timer --function-exclude in_handler --min-instructions 0 \
    -- ./subject alternate >/dev/null
expect_equal "$(stacks_of on_timer | grep -c '<- main <- .*_start$')" 3000

expect_error 2 '--stacks goes with .calls' graft instrument counts host -o out --stacks main
