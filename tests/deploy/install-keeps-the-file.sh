#!/usr/bin/env bash
# Installing changes a file's bytes and nothing else about it, and uninstalling leaves the system as it was.
. "$(dirname "$0")/../lib/bundles.sh"
set_up_bundle

file=$system$program
mkdir "$system/far"
ln "$file" "$file-1.0"
ln "$file" "$system/far/link"
if ((EUID == 0)); then chown 12:34 "$file"; fi
setfacl -m u:56:rx "$file"
python3 -c 'import os, sys; os.setxattr(sys.argv[1], "user.note", b"kept")' "$file"
chmod 4750 "$file"
if ((EUID == 0)); then setcap cap_net_raw=ep "$file"; fi
rules() {
    stat -c '%a %u:%g %h %y' "$file"
    python3 -c 'import os, sys; print(sorted((n, os.getxattr(sys.argv[1], n)) for n in os.listxattr(sys.argv[1])))' "$file"
    [[ $file -ef $file-1.0 && $file -ef $system/far/link ]]
}
old_rules=$(rules) before=$(snapshot "$system") listing=$(find "$system$app" | sort)

expect_equal "$(in_system install bundle --json | jq -c '[.files[].replaced]')" '[true,true]'
expect_equal "$(states --root "$system")" "current+ current+"
cmp "$file" "bundle/root$program"
expect_equal "$(rules)" "$old_rules"
expect_equal "$(find "$system$app" | sort)" "$listing"
expect_equal "$(find "$system/var" -type f -perm /6000)$(getcap -r "$system/var")" ""
expect_equal "$(in_system install bundle --json | jq -c '[.files[].replaced]')" '[false,false]'

in_system uninstall bundle | has 'the original is back'
expect_equal "$(rules)" "$old_rules"
expect_equal "$(snapshot "$system")" "$before"
in_system uninstall bundle >/dev/null
expect_equal "$(snapshot "$system")" "$before"
