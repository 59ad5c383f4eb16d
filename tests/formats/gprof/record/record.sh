#!/bin/sh
# Records the fixtures. Needs gcc, g++ and gprof.
. "$(dirname "$0")/../../begin.sh"

gcc -O0 -g -pg -o orchard orchard.c press.c
./orchard
gprof -b orchard >"$fixtures/orchard.txt"
gprof -b -p orchard >"$fixtures/orchard-flat.txt"
gprof -b -q orchard >"$fixtures/orchard-graph.txt"
gprof -b -qshake orchard >"$fixtures/orchard-below-shake.txt"
gprof -b --inline-file-names orchard >"$fixtures/orchard-files.txt"
gprof -b -l orchard >"$fixtures/orchard-lines.txt"
gprof -b -T orchard >"$fixtures/orchard-traditional.txt"

g++ -O0 -pg -o shelf shelf.cpp
./shelf
gprof -b shelf >"$fixtures/shelf.txt"
