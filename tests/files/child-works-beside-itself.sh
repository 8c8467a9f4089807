#!/usr/bin/env bash
# What a traced child makes, renames or deletes beside /proc/self/exe happens in the real folder.
. "$(dirname "$0")/../lib/users.sh"

gcc -O2 "$here/beside_itself.c" -o built
record=(./graft record calls --module-restrict child --min-instructions 0 -- sh -c)
work='echo new >state.new; mv state state.bak; mv state.new state; mv log.1 log.2; mv log log.1; rm lock
    mkdir -p cache/deep; echo cached >cache/deep/entry; mv stray cache; ln -s state latest; echo more >>notes'

install_child() {
    rm -rf app graft.data*
    mkdir -m 777 app
    cp built app/child
    for name in state log log.1 lock stray notes; do echo $name >app/$name; done
    chmod 666 app/notes
}

contents() { find app -printf '%p %y %l\n' -type f -exec cksum {} \; | sort; }

install_child
app/child "$work"
expected=$(contents)

# check_work [RUNNER...]
check_work() {
    install_child
    expect_equal "$(WORK=$work "$@" "${record[@]}" "app/child \"\$WORK\"; true" 2>&1)" ""
    expect_equal "$(figure graft.data find_own_path calls)" 1
    expect_equal "$(contents)" "$expected"
    expect_no_leftovers
}

check_work without_namespaces

# Links that vanish when temporary files are cleaned out do not take the real files with them.
install_child
expected_untouched=$(contents)
without_namespaces "${record[@]}" "app/child true; find \$TMPDIR -type l -delete"
expect_equal "$(contents)" "$expected_untouched"

# Nothing that is made from a stand-in replaces the program.
install_child
without_namespaces "${record[@]}" 'app/child "cp child new; mv new child"; true' 2>&1 | has 'kept as .*/child.graft-kept'
cmp built app/child

# A file that came after the mirror was made is not replaced by a child that meant to add to it.
install_child
without_namespaces "${record[@]}" 'app/child true; echo first >app/late; app/child "echo second >>late"; true' 2>&1 |
    has 'kept as .*/late.graft-kept'
expect_equal "$(cat app/late app/late.graft-kept)" $'first\nsecond'

# What cannot be moved is kept.
install_child
chmod 555 app
without_namespaces "${record[@]}" 'app/child "echo precious >saved"; true' 2>&1 | has 'warning: .*/app/saved: .*Permission denied'
expect_equal "$(cat "$TMPDIR"/*-kept/*/root"$PWD"/app/saved)" precious
chmod 777 app
rm -r "$TMPDIR"/*-kept

# With namespaces the child sees its real path, so the rest of the command sees its work at once.
as_user unshare --map-root-user --mount true || skip "user namespaces are forbidden here"
for runner in env as_user; do
    check_work $runner
    expect_equal "$($runner "${record[@]}" 'app/child; app/child "echo now >fresh"; cat app/fresh')" \
        "$PWD/app/child $PWD/app/child"$'\nnow'
done
