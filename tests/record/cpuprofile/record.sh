#!/bin/sh
# Records node.cpuprofile again, in a neutral directory since profiles hold paths.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
fixtures=$here/../../fixtures/cpuprofile
place=/tmp/demo-cpuprofile

mkdir "$place"
trap 'rm -r "$place"' EXIT
cp "$here"/* "$place"
cd "$place"

node --cpu-prof --cpu-prof-name node.cpuprofile work.js
cp node.cpuprofile "$fixtures"
