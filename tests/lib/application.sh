# shellcheck shell=bash
# Builds ./launcher, which leaves its work to libmajor.so and libminor.so, and checks what `optimize` says of files.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

for name in major minor; do
    gcc -O0 -shared -fPIC -DWORK="${name}_work" "$tests/application/work.c" -o "lib$name.so"
done
gcc -O2 "$tests/application/launcher.c" -o launcher -L. -lmajor -lminor -Wl,-rpath,"$PWD"

# bundle ARGUMENT...: makes the bundle ./fast. The JSON goes to ./result, and the messages to ./err.
bundle() { graft optimize -o fast --json "$@" >result 2>err; }

# file_holds NAME JQ_CONDITION: expects the condition to hold for the file of the result whose path ends in NAME.
file_holds() {
    jq -e --arg name "$1" "first(.files[] | select(.path | endswith(\$name))) | $2" result >/dev/null ||
        fail "$1: does not hold: $2: $(cat result err)"
}

# expect_bundled NAME...: expects exactly these files in the bundle.
expect_bundled() { expect_equal "$(find fast/root -type f -printf '%f\n' | sort | paste -s -d ' ')" "$*"; }
