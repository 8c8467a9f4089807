#!/bin/sh
# Runs as a service in the guest of service.sh. It starts and stops each unit, and reports on the second serial port.
export PATH=/usr/bin:/bin

for unit in cache forking simple confined; do
    systemctl start $unit
    for _ in $(seq 100); do
        answer=$(redis-cli -s /run/$unit/socket ping) && break
        sleep 0.3
    done
    process=$(systemctl show -P MainPID $unit)
    state=stock
    if grep -q /opt/redis-fast/root/usr/bin/redis-server "/proc/$process/maps"; then
        state="optimized by the loader"
    elif cmp -s /opt/redis-fast/root/usr/bin/redis-server "/proc/$process/exe"; then
        state="optimized by a mount"
    fi
    name=$(basename "$(readlink "/proc/$process/exe")")
    systemctl stop $unit
    echo "$unit: $answer $name $state, $(systemctl show -P Result $unit)" >/dev/ttyS1
done
reboot -f
