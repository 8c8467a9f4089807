#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

modules() { graft report --json | jq -r '[.functions[].module | sub(".*/"; "")] | unique | join(" ")'; }

gcc -O2 -fPIC -shared "$programs/plugin.c" -o libplugin.so
gcc -O2 "$programs/plugin_host.c" -Wl,--no-as-needed,-rpath,"$PWD" -L. -lplugin -o host
command=(./host libplugin.so)

graft record counts -- "${command[@]}"
expect_equal "$(modules)" "host libplugin.so"
graft record counts --in libplugin.so -- "${command[@]}"
expect_equal "$(modules)" libplugin.so
graft record counts --module-exclude plugin -- "${command[@]}"
expect_equal "$(modules)" host
expect_equal "$(fast_graft record counts --module-include 'libc\.so' -- "${command[@]}")" 1
expect_equal "$(modules)" "host libc.so.6 libplugin.so"
expect_equal "$(figure graft.data dlopen calls)" 1

# Two names for one file: a symbolic link is the same place, and a hard link is another.
ln -s host symbolic
ln host hard
graft record counts --in host --in symbolic --in hard -- sh -c './host; ./symbolic; ./hard'
expect_equal "$(figure graft.data main calls)" 3

printf '#!/usr/bin/env dash\necho script\n' >script
chmod +x script
expect_equal "$(graft record counts -- ./script)" script
expect_equal "$(modules)" dash
