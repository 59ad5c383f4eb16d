#!/bin/sh
# Records the fixtures again, but for the xdebug2 files, which are written to its layout.
# Needs valgrind, and php with Xdebug 3.
. "$(dirname "$0")/../../begin.sh"

gcc -g -O0 -pthread kiln.c -o kiln

callgrind() {
    name=$1
    shift
    valgrind -q --tool=callgrind --toggle-collect=work --callgrind-out-file="$name.out" "$@"
}

callgrind plain ./kiln
callgrind uncompressed --compress-strings=no --compress-pos=no ./kiln
callgrind instr-jumps --dump-instr=yes --collect-jumps=yes --cache-sim=yes --collect-systime=nsec ./kiln
callgrind threads --separate-threads=yes --combine-dumps=yes --dump-after=fib ./kiln thread
callgrind callers --separate-callers=2 --compress-mangled=yes ./kiln

# Without the C library, whose start-up would fill the file.
gcc -g -O0 -static -nostdlib -DBARE kiln.c -o bare
valgrind -q --tool=cachegrind --cache-sim=yes --cachegrind-out-file=cachegrind.out ./bare

php -d xdebug.mode=profile -d xdebug.output_dir=. -d xdebug.use_compression=0 \
    -d xdebug.profiler_output_name=xdebug3.out shop.php

install -m 644 ./*.out "$fixtures"
