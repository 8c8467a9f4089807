#!/usr/bin/env bash
# As in the build of a container image, the system and the bundle lie in a lower layer of overlayfs.
. "$(dirname "$0")/../lib/bundles.sh"
((EUID == 0)) || skip "only root can mount overlayfs everywhere"
set_up_bundle
ln "$system$program" "$system$program-1.0"
build_library "$system$library" -DLATER
mkdir layers
mv bundle "$system"

in_layer() {
    mount -t tmpfs tmpfs layers
    mkdir layers/{upper,work,merged}
    mount -t overlay -o "lowerdir=$system,upperdir=layers/upper,workdir=layers/work" overlay layers/merged || exit 77
    cd layers/merged
    "$1" refresh bundle --install --root . >/dev/null
    cmp ".$library" "bundle/root$library"
    cmp ".$program" "bundle/root$program"
    [[ .$program -ef .$program-1.0 ]]
    "$1" uninstall bundle --root . >/dev/null
    diff -r --no-dereference ".$app" "$system$app"
}
unshare --mount true || skip "mount namespaces are forbidden here"
export -f in_layer
export system app program library
unshare --mount bash -ec 'in_layer "$@"' - "$build/graft-sanitized" || {
    (($? != 77)) || skip "overlayfs cannot be mounted here"
    fail "the layer's files are wrong"
}
