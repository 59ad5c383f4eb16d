#!/bin/sh
# Records the fixtures again, but for no-source.prof, which is written to GHC 7's layout.
. "$(dirname "$0")/../../begin.sh"

ghc -v0 -prof -fprof-auto -rtsopts Loom.hs -o loom

./loom +RTS -p -popercent
./loom +RTS -P -pocounts
./loom +RTS -pj -pojson

cp ./*.prof "$fixtures"
