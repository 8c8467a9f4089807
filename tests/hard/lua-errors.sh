#!/usr/bin/env bash
# Lua's errors and coroutines are made of longjmp.
. "$(dirname "$0")/../lib/harness.sh"

nm -D "$(command -v lua5.4)" | has longjmp
cat >errors.lua <<'LUA'
local next_square = coroutine.wrap(function() for i = 1, math.huge do coroutine.yield(i * i) end end)
for i = 1, 100 do
    print(next_square(), pcall(string.gsub, "a", ".", function() error({}, 0) end) or i)
end
LUA
lua5.4 errors.lua >expected

graft optimize lua5.4 -o shuffled --shuffle 1
./shuffled errors.lua | diff expected -
graft optimize lua5.4 -o optimized -- lua5.4 -e 'pcall(error)'
./optimized errors.lua | diff expected -
graft record counts -- lua5.4 errors.lua | diff expected -
expect_equal "$(figure graft.data lua_error calls) $(figure graft.data lua_yieldk calls)" "100 100"
