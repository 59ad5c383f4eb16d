#!/bin/sh
# Records hoard.json again, from massif's program.
. "$(dirname "$0")/../../begin.sh"

gcc -g -O0 "$here/../../massif/record/hoard.c" -o hoard
valgrind -q --tool=dhat --dhat-out-file=hoard.json ./hoard
cp hoard.json "$fixtures"
