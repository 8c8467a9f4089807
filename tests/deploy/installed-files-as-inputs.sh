#!/usr/bin/env bash
# While a file is installed, Graft rewrites its saved original, and takes samples of the optimized one as a profile.
. "$(dirname "$0")/../lib/bundles.sh"
set_up_bundle
chmod u+s "$system$program" "$program"
in_system install bundle >/dev/null

graft optimize "$program" -o from-original --shuffle 1 &>/dev/null
graft optimize "$system$program" -o from-installed --shuffle 1 &>/dev/null
cmp from-original from-installed
[[ -u from-installed ]]
chmod u-s "$system$program" "$program" "bundle/root$program"

graft optimize "$library" -o trained --json -- "$program" 500 >original.json 2>/dev/null
graft optimize "$system$library" -o trained --json -- "$system$program" 500 >installed.json 2>/dev/null
cmp original.json installed.json
graft instrument counts "$system$library" -o counting &>/dev/null

"$system$program" 100000000000 >/dev/null &
server=$!
wait_for grep -q libwork "/proc/$server/maps"
graft record samples --pid $server --duration 0.3 -o fresh 2>/dev/null
perf record -q -N -e cpu-clock:u -o perf.data -p $server -- sleep 0.3
expect_error 125 'already rewritten.*record samples' graft record calls --pid $server --in "$system$library" --duration 0.1
kill $server
for profile in fresh perf.data; do
    graft optimize "$system$library" -o again --profile $profile --json 2>/dev/null |
        jq -e '.functions_moved >= 2 and .hot_share_moved > 0.8'
done

# Under `graft run`, perf notes the original's path with the optimized file's build ID.
"$build/graft" run bundle -- "$program" 100000000000 >/dev/null &
server=$!
wait_for grep -q libwork "/proc/$server/maps"
perf record -q -N -e cpu-clock:u -o perf.data -p $server -- sleep 0.3
kill $server
graft optimize -o bundle --profile perf.data --json 2>/dev/null |
    jq -e --arg path "$library" '.files[] | select(.path == $path) | .optimized'
