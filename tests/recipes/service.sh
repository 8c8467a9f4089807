#!/usr/bin/env bash
# labels: long systems
# Follows the recipe for a service, and starts its units under this machine's systemd, which boots in qemu with no
# network and no disk.
. "$(dirname "$0")/../lib/recipes.sh"

is_root || skip "this needs root"
need_private_mounts
"$root/scripts/make-systems" kernel

make_guest() {
    local programs=(/lib/systemd/systemd /usr/bin/{systemctl,systemd-analyze,redis-cli,redis-benchmark})
    mkdir -p guest/{bin,dev,proc,sys,run,opt,etc/systemd/system,usr/bin,usr/local/bin,var/cache}
    mkdir -m 1777 guest/tmp guest/var/tmp
    cp --parents "${programs[@]}" guest
    cp /usr/bin/redis-check-rdb guest/usr/bin/redis-server # one program serves under both names
    cp bin/graft guest/usr/local/bin
    ldd "${programs[@]}" guest/usr/bin/redis-server bin/graft | grep -oP '/\S+(?= \(0x)' | sort -u |
        xargs cp -L --parents -t guest
    cp /bin/busybox guest/bin
    chroot guest /bin/busybox --install -s /bin
    echo root:x:0:0::/:/bin/sh >guest/etc/passwd
    echo ID=test >guest/etc/os-release
    : >guest/etc/machine-id
    install "$here/check-services.ash" guest/bin/check-services
    cat >guest/init <<'END'
#!/bin/sh
mkdir /new && mount -t tmpfs -o mode=755 root /new && cp -a /[!n]* /new
exec switch_root /new /lib/systemd/systemd --unit=check.service
END
    chmod +x guest/init
}

make_units() (
    cd guest/etc/systemd/system
    recipe "A service under systemd" ini 1 >cache.service
    recipe "A service under systemd" ini 2 >forking.service
    sed 's/=cache/=simple/; s/cache\/socket/simple\/socket/; s/=notify/=simple/; /^Environment/d' \
        cache.service >simple.service
    sed 's/=cache/=confined/; s/cache\/socket/confined\/socket/' cache.service |
        sed 's/^Environment.*/RestrictNamespaces=yes\nSystemCallFilter=@system-service/' >confined.service
    printf '[Unit]\n' | tee {sysinit,basic,multi-user}.target >/dev/null
    printf '[Service]\nExecStart=/bin/check-services\n' >check.service
)

in_guest() {
    # shellcheck disable=SC2016
    unshare --mount --net sh -ec 'mount --bind guest guest; mount -t proc proc guest/proc; mount -t tmpfs dev guest/dev
        mknod -m 666 guest/dev/null c 1 3; mknod -m 666 guest/dev/urandom c 1 9
        exec env -i PATH=/usr/local/bin:/usr/bin:/bin "$(command -v chroot)" guest "$@"' - "$@"
}

make_guest
make_units
in_guest sh -ec "$(recipe "A service under systemd" sh)" &>training.log || fail "$(tail training.log)"
expect_quietly "" in_guest systemd-analyze verify --man=no {cache,forking}.service

(cd guest && find . | cpio --quiet --create --format newc) >guest.cpio
timeout -k 5 900 qemu-system-x86_64 -nodefaults -nic none -display none -no-reboot -accel tcg -cpu max -m 1G \
    -kernel "$("$root/scripts/cache-folder")/systems/vmlinuz" -initrd guest.cpio \
    -append 'console=ttyS0 quiet panic=-1 systemd.default_standard_output=tty' \
    -serial file:console -serial file:results </dev/null
diff - <(tr -d '\r' <results) <<'END' || fail "$(tail -n 40 console)"
cache: PONG redis-server optimized by the loader, success
forking: PONG redis-server optimized by a mount, success
simple: PONG redis-server optimized by a mount, success
confined: PONG redis-server optimized by the loader, success
END
