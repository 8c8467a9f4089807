#!/usr/bin/env bash
# Runs the README's commands as an ordinary user, but for those of make, whose targets must exist.
. "$(dirname "$0")/../lib/users.sh"
. "$tests/lib/installing.sh"

install_build
# shellcheck disable=SC2016
sed -n '/^```/,/^```/{/^```/!p}' "$root/README.md" >commands
is_make='^(sudo )?make '
sed -nE "s/$is_make([a-z-]+).*/\2/p" commands >targets
has '^demo$' targets
xargs make -C "$root" --dry-run MAKE=true <targets >/dev/null

grep -vE "$is_make" commands >examples
as_user env -i PATH="$prefix/bin:/usr/bin:/bin" bash -exo pipefail examples >out 2>err || fail "$(tail -n 5 err)"
has '^Wrote the bundle fast' out
has '^Same output' out
has ' Perl_yyparse$' out
has '^L1D ' out
