#!/usr/bin/env bash
# labels: real long
# `make install` works in a fresh clone, honours PREFIX and DESTDIR, and what it installs outlives the clone.
. "$(dirname "$0")/../lib/installing.sh"

# From the files as they are, since the tree may have changes, or be no checkout at all.
unset "${!GIT_@}"
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
git init --quiet --bare --initial-branch=main origin.git
git -C "$root" --git-dir="$PWD/origin.git" --work-tree=. add --all
git --git-dir=origin.git --work-tree="$root" -c user.name=test -c user.email=test@localhost commit --quiet -m Tree
git clone --quiet "file://$PWD/origin.git" clone

# With no optimization, to be quick.
CMAKE_BUILD_TYPE=None make -C clone install DESTDIR="$PWD/the stage" PREFIX="$PWD/the prefix" >log || fail "$(<log)"
expect_equal "$(git -C clone status --porcelain)" ""
rm -rf clone

[[ ! -e "the prefix" ]] || fail "DESTDIR was ignored"
mv "the stage/$PWD/the prefix" .
expect_equal "$(find "the stage" ! -type d)" ""
use_prefix "$PWD/the prefix"
run_main_job
man -M "$prefix/share/man" graft-optimize | has 'training run'
