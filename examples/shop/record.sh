#!/bin/sh
# Records examples/profiles/shop again, with Go, clang, perf and Node.
# Profiles hold absolute paths, so the programs run in a neutral directory.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
out=$here/../profiles/shop
place=/tmp/shop

mkdir "$place"
trap 'rm -r "$place"' EXIT
mkdir -p "$out/build"
cp "$here"/* "$place"
cd "$place"

go build -trimpath shop.go
for host in a b c; do
    for version in 1 2 3 4 5 6; do
        mkdir -p "host=$host/version=$version"
        ./shop $version "host=$host/version=$version/cpu.pb.gz"
    done
done
gunzip -r host=* # the archive then packs their common strings once
tar --sort=name --owner=0 --group=0 --numeric-owner -czf "$out/fleet.tar.gz" host=*

for unit in stock orders; do
    clang++ -c -fno-omit-frame-pointer -ftime-trace -ftime-trace-granularity=5000 $unit.cc
    gzip -9n <$unit.json >"$out/build/$unit.json.gz"
done

clang++ -pthread stock.o orders.o -o stock
record() {
    perf record -q -e cpu-clock:u -F 500 -g ./stock "$@"
    perf script | gzip -9n
}
record >"$out/before.perf.gz"
record slow >"$out/after.perf.gz"

node --cpu-prof --cpu-prof-name=report.cpuprofile report.js
gzip -9n <report.cpuprofile >"$out/report.cpuprofile.gz"
