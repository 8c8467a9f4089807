#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/debug_info.sh"

cp "$here/debugged.cc" .

# A breakpoint on every line, and on the inlined function, must leave the program working.
for compiler in 'g++ -O1 -gdwarf-4' 'g++ -O2' 'clang++ -O2' 'clang++ -O1 -gdwarf-4' 'g++ -O0'; do
    $compiler -g debugged.cc -o program
    graft optimize program -o shuffled --shuffle 1 >/dev/null
    {
        echo 'break shop::taxed'
        seq -f 'break debugged.cc:%g' 9 "$(wc -l <debugged.cc)"
        printf '%s\n' "commands 1-\$bpnum" silent continue end 'run >output' 'info break'
    } >commands
    gdb -nx -batch -x commands ./shuffled >log 2>&1
    has 'exited normally' log
    ./program | cmp - output
    expect_true "$(grep -m1 -oP 'already hit \K[0-9]+' log) >= 121"
done
