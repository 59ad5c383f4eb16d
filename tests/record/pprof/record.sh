#!/bin/sh
# Records tests/fixtures/pprof. Needs Go.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p /tmp/demo-pprof
cd /tmp/demo-pprof
cp "$here/work.go" .
CGO_ENABLED=0 go build -trimpath -o work work.go
./work
cp cpu.pb.gz heap.pb.gz "$here/../../fixtures/pprof/"
