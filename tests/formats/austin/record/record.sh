#!/bin/sh
# Records the fixtures again, with Austin 3.7. A program given as text has no path.
. "$(dirname "$0")/../../begin.sh"

record() {
    austin -i 8ms "$@" python3 -I -S -c "$(cat app.py)"
}

record -o "$fixtures/wall.austin"
record -o "$fixtures/full.austin" --full --gc
record -o "$fixtures/full.mojo" --full --gc --binary

# The standard library's paths name the place where Python is installed.
sed -i 's|;/[^:;]*/lib/python|;lib/python|g' "$fixtures"/*.austin
