#!/bin/sh
# Records the fixtures again. A program on standard input has no path.
. "$(dirname "$0")/../../begin.sh"

ruby <app.rb
cp raw.dump raw.json summary.dump metadata.dump "$fixtures"
