#!/bin/sh
# Records node.heapprofile again.
. "$(dirname "$0")/../../begin.sh"

node --heap-prof --heap-prof-name node.heapprofile keep.js
cp node.heapprofile "$fixtures"
