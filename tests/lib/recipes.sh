# shellcheck shell=bash
# Takes the commands and files of docs/recipes.md from the page, and puts Graft on the path for them.
. "$(dirname "${BASH_SOURCE[0]}")/running.sh"

mkdir bin
cp "$build/graft" bin
PATH=$scratch/bin:$PATH

# recipe HEADING LANGUAGE [NUMBER]: prints a block of code from that section; by default, the first in that language.
recipe() {
    awk -v heading="## $1" -v opening="\`\`\`$2" -v wanted="${3:-1}" '
        /^## / { is_section = $0 == heading }
        /^```/ { is_wanted = is_section && $0 == opening && ++seen == wanted; next }
        is_wanted { print; lines++ }
        END { exit !lines }' "$root/docs/recipes.md"
}

# follow_recipe HEADING: runs the section's commands, and leaves what they print in `out` and `err`.
follow_recipe() {
    recipe "$1" sh >commands
    bash -eo pipefail commands >out 2>err || fail "$(tail err)"
}
