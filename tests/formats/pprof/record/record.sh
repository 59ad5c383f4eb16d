#!/bin/sh
# Records the fixtures. Needs Go.
. "$(dirname "$0")/../../begin.sh"

CGO_ENABLED=0 go build -trimpath -o work work.go
./work
cp cpu.pb.gz heap.pb.gz "$fixtures"
