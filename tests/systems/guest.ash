#!/bin/busybox sh
# shellcheck shell=dash
# The first process of the virtual machine in systems/kernel.sh. It leaves each step's output, status and report in a
# folder, and sends that folder out through the second serial port.
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t devtmpfs devtmpfs /dev
mkdir /results
cd /tmp || exit

# step NAME COMMAND...
step() {
    local name="$1"
    shift
    echo "step $name"
    GRAFT_OUTPUT=/tmp/$name "$@" >"/results/$name.out" 2>"/results/$name.err"
    echo "status $?" >>"/results/$name.out"
    [ ! -d "$name" ] || graft report "$name" --json >"/results/$name.json"
    rm -rf "$name"
}

# attach KIND: the subject works all the while, and must still answer afterwards.
attach() {
    rm -f commands
    mkfifo commands
    workers <commands >answers &
    exec 3>commands
    echo commotion >&3
    until grep -q ok answers; do sleep 0.1; done
    graft record "$1" -o "attach-$1" --pid $! --duration 1 3>&- || return
    printf 'work\nexit\n' >&3
    exec 3>&-
    wait $! && tail -n +2 answers
}

step kernel uname -r
step original tour 8
for kind in counts calls samples; do
    step "record-$kind" graft record $kind -o "record-$kind" -- tour 8
    step "attach-$kind" attach $kind
done
step record-memory graft record memory -o record-memory --max-size 2M -- tour 8
step training graft optimize /bin/tour -o /bin/tour-optimized -- tour 3
step optimized tour-optimized 8
for kind in shuffle counts calls memory; do
    step "loader-$kind" "tour-on-$kind-loader" 8
done

stty -F /dev/ttyS1 raw
tar -czf /dev/ttyS1 -C /results .
poweroff -f
