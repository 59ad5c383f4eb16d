#!/bin/sh
# Records clang.json and node.json again.
. "$(dirname "$0")/../../begin.sh"

clang -ftime-trace -ftime-trace-granularity=20 -c sum.c -o clang.o
node inspect.js node.json
cp clang.json node.json "$fixtures"
