#!/bin/sh
# Records the heap profiles again, from massif's program. The memory maps keep only the program.
. "$(dirname "$0")/../../begin.sh"

gcc -g -O0 "$here/../../massif/record/hoard.c" -o hoard
MALLOC_CONF=prof:true,prof_accum:true,prof_final:true,lg_prof_sample:0,prof_prefix:je \
    LD_PRELOAD=libjemalloc.so.2 ./hoard
HEAPPROFILE=tc HEAP_PROFILE_ALLOCATION_INTERVAL=80000 LD_PRELOAD=libtcmalloc.so.4 ./hoard
only_program='/^[0-9a-f]*-[0-9a-f]* /{/hoard$/!d}'
sed "$only_program" je.*.heap >"$fixtures/jemalloc.heap"
sed "$only_program" tc.0001.heap >"$fixtures/tcmalloc.heap"
