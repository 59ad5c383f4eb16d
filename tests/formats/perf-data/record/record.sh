#!/bin/sh
# Writes the fixtures. Needs zstd.
. "$(dirname "$0")/../../begin.sh"

PYTHONPATH=$here/../../.. python3 write.py "$fixtures"
