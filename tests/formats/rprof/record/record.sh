#!/bin/sh
# Records the fixtures again.
. "$(dirname "$0")/../../begin.sh"

Rscript -e 'source("app.R", keep.source = TRUE)'
cp plain.out lines.out "$fixtures"
