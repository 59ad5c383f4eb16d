#!/bin/sh
# Records clang.json and node.json again, in a neutral directory since profiles hold paths.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
fixtures=$here/../../fixtures/trace
place=/tmp/demo-trace

mkdir "$place"
trap 'rm -r "$place"' EXIT
cp "$here"/* "$place"
cd "$place"

clang -ftime-trace -ftime-trace-granularity=20 -c sum.c -o clang.o
node inspect.js node.json
cp clang.json node.json "$fixtures"
