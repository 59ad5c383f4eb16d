#!/bin/sh
# Records tests/fixtures/gprof. Needs gcc, g++ and gprof.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
out=$here/../../fixtures/gprof
mkdir -p /tmp/demo-gprof
cd /tmp/demo-gprof
cp "$here"/*.c "$here"/*.cpp .

gcc -O0 -g -pg -o orchard orchard.c press.c
./orchard
gprof -b orchard >"$out/orchard.txt"
gprof -b -p orchard >"$out/orchard-flat.txt"
gprof -b -q orchard >"$out/orchard-graph.txt"
gprof -b -qshake orchard >"$out/orchard-below-shake.txt"
gprof -b --inline-file-names orchard >"$out/orchard-files.txt"
gprof -b -l orchard >"$out/orchard-lines.txt"
gprof -b -T orchard >"$out/orchard-traditional.txt"

g++ -O0 -pg -o shelf shelf.cpp
./shelf
gprof -b shelf >"$out/shelf.txt"
