#!/bin/sh
# Records node.heapprofile again, in a neutral directory since profiles hold paths.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
fixtures=$here/../../fixtures/heapprofile
place=/tmp/demo-heapprofile

mkdir "$place"
trap 'rm -r "$place"' EXIT
cp "$here"/* "$place"
cd "$place"

node --heap-prof --heap-prof-name node.heapprofile keep.js
cp node.heapprofile "$fixtures"
