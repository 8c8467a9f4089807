#!/usr/bin/env bash
. "$(dirname "$0")/../lib/selection.sh"

expect_selected "$large loop caller"
expect_reason pick_tiny 'is tiny, and neither loops nor calls'

expect_selected "$large loop tiny caller" --function-include tiny
expect_reason pick_tiny --function-include
expect_selected "$(without weak local) caller" --function-exclude 'weak|local' --function-exclude '^pick_loop$'
expect_reason pick_weak --function-exclude
expect_selected "tiny weak" --function-restrict tiny --function-restrict weak
expect_reason pick_global 'does not match --function-restrict'
expect_selected mangled --function-restrict '^space::pick_mangled\(\)$'
expect_selected mangled --function-restrict '^_ZN5space'

expect_selected "$large loop tiny caller" --module-include '/subject$'
expect_selected "" --module-exclude '^subject$'
expect_reason pick_weak --module-exclude
expect_selected "$large loop caller" --module-restrict subject

expect_selected "$large caller" --min-instructions 10 --caller-include '^pick_tiny$'
expect_reason pick_caller --caller-include
expect_selected "$large caller" --min-instructions 10 --caller-include '^getppid$'

expect_selected "$(without fence) loop caller" --instruction-exclude '^lfence'
expect_reason pick_fence --instruction-exclude
expect_selected "$(without elsewhere) loop caller" --instruction-exclude 'dec +%eax'

expect_selected "$large loop tiny caller" --min-instructions 0
expect_selected "$large" --min-instructions 13
expect_selected fence --min-instructions 14
expect_reason pick_weak --min-instructions

graft inspect subject --function-exclude weak | has ' no +yes +pick_weak: matches --function-exclude$'
