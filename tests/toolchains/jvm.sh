#!/usr/bin/env bash
# labels: real long
# HotSpot, which finds the rest of Java from where its launcher and libjvm.so lie. So those are copies, among links.
. "$(dirname "$0")/../lib/toolchain.sh"

installed=/usr/lib/jvm/java-17-openjdk-amd64
cp -rs "$installed"/{bin,conf,lib} "$subjects"
for file in bin/java lib/libjli.so lib/server/libjvm.so; do
    cp --remove-destination "$installed/$file" "$subjects/$file"
done
"$installed/bin/javac" -d . "$tours/Tour.java"
smallest_traced=200

launch() { limited "$subjects/bin/java" -Xmx32m -XX:+UseG1GC -XX:-UsePerfData -XX:+SuppressFatalErrorMessage Tour "$1"; }

check_files HotSpot "$subjects/lib/server/libjvm.so"
