#!/usr/bin/env bash
# labels: long systems
# Builds both images of the recipe with buildah, on a base made of this machine's files, and runs their entry points.
. "$(dirname "$0")/../lib/recipes.sh"

is_root || skip "this needs root"
need_private_mounts
export CONTAINERS_STORAGE_CONF=$scratch/storage.conf BUILDAH_ISOLATION=chroot
printf '[storage]\ndriver = "vfs"\nrunroot = "%s/run"\ngraphroot = "%s/images"\n' "$scratch" "$scratch" >storage.conf

mkdir -p base/{usr/bin,proc} context
cp /usr/bin/perl bin/graft base/usr/bin
ldd base/usr/bin/* | grep -oP '/\S+(?= \(0x)' | sort -u | xargs cp -L --parents -t base
container=$(buildah from scratch)
buildah copy -q "$container" base /
buildah commit -q "$container" base

cd context
cat >app.pl <<'END'
my %seen;
$seen{$_ % 1000} .= "x" for 1 .. 3_000_000;
open my $maps, "<", "/proc/self/maps" or die;
my $is_optimized = grep { local $/; open my $file, "<", $_; <$file> =~ /\.graft\.map/ } map { m{(/\S*perl)$} } <$maps>;
print $is_optimized ? "optimized" : "stock", " $^X\n";
END
follow_recipe "A container image"

for number in 1 2; do
    recipe "A container image" dockerfile $number >Dockerfile
    buildah build -q --pull-never -t "image$number" .
    mapfile -t command < <(buildah inspect "image$number" | jq -r '.OCIv1.config | .Entrypoint + .Cmd | .[]')
    container=$(buildah from --pull-never "image$number")
    expect_quietly "optimized /usr/bin/perl" buildah run "$container" -- "${command[@]}"
done

# A changed original wins over the bundle.
echo >>"$(buildah mount "$container")/usr/bin/perl"
buildah run "$container" -- "${command[@]}" >out 2>err
has '^stock' out
has 'graft refresh' err
