#!/bin/sh
# Records tests/fixtures/racket and racket-json again. NAME.txt and NAME.json are the same run.
# Reports hold absolute paths, so the programs run in a neutral directory.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
fixtures=$here/../../fixtures
place=/tmp/demo-rkt

mkdir "$place"
trap 'rm -r "$place"' EXIT
cp -R "$here"/. "$place"
cd "$place"
mkdir racket racket-json

for program in recursion.rkt threads.rkt hidden.rkt empty.rkt "two words/names.rkt"; do
    racket "$program"
done
racket -l errortrace -t errortrace.rkt

cp -R racket racket-json "$fixtures"
