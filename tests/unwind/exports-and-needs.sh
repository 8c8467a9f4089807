#!/usr/bin/env bash
# The libraries export what their maps and headers list, and libgraft needs only libc.
. "$(dirname "$0")/../lib/libgraft.sh"

listed() { grep -oE 'graft_[a-z_]+;' "$root/src/$1/exports.map" | tr -d ';' | sort; }
declared() { grep -oE 'graft_[a-z_]+\(' "$root/include/graft/$1" | tr -d '(' | sort; }
exported() { nm --defined-only --extern-only "$@" | awk 'NF == 3 && $2 != "A" { sub(/@.*/, ""); print $3 }' | sort; }

expect_equal "$(exported -D "$build/libgraft.so")" "$(listed unwind/library)"
expect_equal "$(exported "$build/libgraft.a")" "$(listed unwind/library)"
expect_equal "$(declared unwind.h)" "$(listed unwind/library)"
expect_equal "$(exported -D "$build/libgraft-symbolize.so")" "$(listed symbolize)"
expect_equal "$(declared symbolize.h)" "$(listed symbolize)"

# Programs that are already linked ask for these names with this version, so no later map may drop one.
for name in unwind unwind_context unwind_detailed unwind_get_statistics; do
    nm -D --defined-only "$build/libgraft.so" | has " T graft_$name@@?GRAFT_0\.1$"
done
for name in symbolize symbolizer_open symbolizer_open_process symbolizer_close; do
    nm -D --defined-only "$build/libgraft-symbolize.so" | has " T graft_$name@@?GRAFT_0\.1$"
done
readelf -d "$build/libgraft.so" | has 'SONAME.*\[libgraft\.so\.0\]'
readelf -d "$build/libgraft-symbolize.so" | has 'SONAME.*\[libgraft-symbolize\.so\.0\]'

expect_equal "$(readelf -d "$build/libgraft.so" | awk '/NEEDED/ && !/ld-linux/ { print $NF }')" "[libc.so.6]"

# None of these locks or allocates.
nm -D --undefined-only "$build/libgraft.so" | awk '$1 == "U" { sub(/@.*/, ""); print $2 }' >imports
has _dl_find_object imports
not grep -vxE '_dl_find_object|getauxval|get[pt]id|mem(set|cpy|cmp|chr)|strlen|__memcpy_chk|__stack_chk_fail' imports
