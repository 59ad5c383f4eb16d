#!/bin/sh
# Records examples/profiles/nightly again: three ordinary runs of search.rkt, then a slow one.
# Reports hold absolute paths, so the program runs in a neutral directory.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
nightly=$here/../profiles/nightly
place=/tmp/search

mkdir "$place"
trap 'rm -r "$place"' EXIT
cp "$here/search.rkt" "$place"
cd "$place"
raco make search.rkt

for day in 01 02 03; do
    racket search.rkt >"$nightly/2026-12-$day.txt"
done
racket search.rkt --slow >"$nightly/2026-12-04.txt"
