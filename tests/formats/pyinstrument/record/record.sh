#!/bin/sh
# Records one run in both spellings. PYTHON must have pyinstrument.
. "$(dirname "$0")/../../begin.sh"

python=${PYTHON:-python3}
prefix=$("$python" -c 'import sys; print(sys.base_prefix)')
"$python" nap.py nap
for name in nap.pyisession nap.json; do
    sed -E "s|(\.\./)*\.\.$prefix/|/usr/|g; s|$prefix/|/usr/|g" "$name" >"$fixtures/$name"
done
