#!/bin/sh
# Records tests/fixtures/ghc again, but for no-source.prof, which is written to GHC 7's layout.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
fixtures=$here/../../fixtures/ghc
place=/tmp/demo-ghc

mkdir "$place"
trap 'rm -r "$place"' EXIT
cp "$here"/Loom.hs "$place"
cd "$place"
ghc -v0 -prof -fprof-auto -rtsopts Loom.hs -o loom

./loom +RTS -p -popercent
./loom +RTS -P -pocounts
./loom +RTS -pj -pojson

mkdir -p "$fixtures"
cp ./*.prof "$fixtures"
