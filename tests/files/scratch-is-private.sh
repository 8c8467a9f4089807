#!/usr/bin/env bash
# Another user can read a stand-in only if that user can read the program.
. "$(dirname "$0")/../lib/users.sh"

is_root || skip "needs a second user"
gcc -O2 "$programs/endings.c" -o public
install -m 700 public private
install -D public closed/inside
install -D -o 1 public owned/inside
chmod 700 closed owned
chown 1 owned

# Root lists the stand-ins while the command runs, and the other user tries each by its full path.
cat >try-all <<'END'
find "$TMPDIR" -type f -perm -u+x ! -name audit.so | sort | while read -r copy; do
    if setpriv --reuid=65534 --regid=65534 --clear-groups test -r "$copy"; then echo open; else echo shut; fi
done | paste -s >tried
END
only=(--module-restrict 'public|private|inside' --min-instructions 0)
# shellcheck disable=SC2016
run_all='for name in closed/inside owned/inside private public; do ./$name return 1; done'

for GRAFT_NO_NAMESPACES in '' 1; do
    export GRAFT_NO_NAMESPACES
    graft record calls "${only[@]}" -- sh -c "$run_all; sh try-all"
    expect_equal "$(cat tried)" $'shut\tshut\tshut\topen'
    for name in private closed/inside; do
        graft optimize $name -o optimized -- sh -c "./$name return 1; sh try-all"
        has shut tried
        not grep -q open tried
    done
    graft compare private private --pairs 1 -- sh -c "./private return 1; sh try-all"
    expect_equal "$(cat tried)" $'shut\tshut'

    # A command that changes to the user who owns a closed folder still gets its stand-in.
    graft optimize owned/inside -o optimized -- setpriv --reuid=1 --regid=1 --clear-groups owned/inside return 1
done
expect_no_leftovers
