#!/bin/sh
# Records py-spy.json. Needs py-spy. evented.json is not recorded.
. "$(dirname "$0")/../../begin.sh"

# py-spy can fail to wait for the program after it has written the profile.
py-spy record --format speedscope --rate 50 --output py-spy.json -- /usr/bin/python3 work.py || true
cp py-spy.json "$fixtures"
