#!/bin/sh
# Records node.cpuprofile again.
. "$(dirname "$0")/../../begin.sh"

node --cpu-prof --cpu-prof-name node.cpuprofile work.js
cp node.cpuprofile "$fixtures"
