#!/bin/sh
# Records the fixtures of racket and racket-json again. NAME.txt and NAME.json are the same run.
. "$(dirname "$0")/../../begin.sh"

mkdir racket racket-json

for program in recursion.rkt threads.rkt hidden.rkt empty.rkt "two words/names.rkt"; do
    racket "$program"
done
racket -l errortrace -t errortrace.rkt

cp racket/* "$fixtures"
cp racket-json/* "$here/../../racket-json/fixtures"
