#!/bin/sh
# Records hoard.out again.
. "$(dirname "$0")/../../begin.sh"

gcc -g -O0 hoard.c -o hoard
valgrind -q --tool=massif --massif-out-file=hoard.out ./hoard
cp hoard.out "$fixtures"
