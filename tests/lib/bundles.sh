# shellcheck shell=bash
# Builds a small application inside the scratch folder, makes a bundle of it, and copies it into a folder that stands
# for a system. Nothing here touches this machine's /var/lib/graft: installing always takes --root.
#
#     $app       the application's folder, with bin/app and lib/libwork.so.1.0
#     $system    the root, in which the application lies at $system$app
#     bundle     the bundle
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

app=$(realpath "$scratch")/opt
system=$(realpath "$scratch")/system
program=$app/bin/app
library=$app/lib/libwork.so.1.0
umask 022

# build_library PATH [FLAG...]: replaces the file as a package manager does. -DLATER gives the next release.
build_library() {
    gcc -O2 -s -shared -fPIC -Dmain=work -Wl,-soname,libwork.so.1 "${@:2}" "$tests/profiles/releases.c" -o "$1.new"
    mv "$1.new" "$1"
}

# build_program PATH [FLAG...]
build_program() {
    # shellcheck disable=SC2016
    gcc -O2 -s "${@:2}" "$tests/deploy/app.c" "$app/lib/libwork.so.1" -Wl,-rpath,'$ORIGIN/../lib' -o "$1.new"
    mv "$1.new" "$1"
}

build_application() {
    mkdir -p "$app"/{bin,lib}
    build_library "$library"
    ln -s libwork.so.1.0 "$app/lib/libwork.so.1"
    build_program "$program"
}

# make_bundle NAME [OPTION...]
make_bundle() {
    fast_graft optimize -o "$1" --in "$program" --in "$library" "${@:2}" -- "$program" 1000 &>optimize.log ||
        fail "cannot make a bundle: $(cat optimize.log)"
}

make_system() {
    rm -rf "$system"
    mkdir -p "$system$app" "$system/var/lib"
    cp -a "$app/." "$system$app"
}

set_up_bundle() {
    build_application
    make_bundle bundle
    make_system
}

# in_system COMMAND [ARGUMENT...]: runs one of Graft's commands on the system.
in_system() {
    graft "$@" --root "$system"
}

# states [OPTION...]: prints the state of the program and then the library, with a + if it is installed.
states() {
    { graft status bundle --json "$@" || [[ $? == 3 ]]; } |
        jq -r '.files | sort_by(.path) | map(.state + if .installed then "+" else "" end) | join(" ")'
}

# snapshot FOLDER: prints all that there is to know about the files in a folder.
snapshot() {
    (cd "$1" && find . -type f -printf '%p %m %U:%G %n %T@ ' -exec cksum {} \; -o -printf '%p %m %U:%G %l\n' | sort)
}

# edit_manifest FILTER
edit_manifest() {
    jq "$1" bundle/bundle.json >edited.json
    cat edited.json >bundle/bundle.json
}
