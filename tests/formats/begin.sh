# Each record.sh starts with this. Profiles hold absolute paths, so the programs are copied to a
# neutral directory and run there. Sets $here (the script's directory) and $fixtures.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
format=$(basename "$(dirname "$here")")
fixtures=$here/../fixtures
place=/tmp/demo-$format

mkdir -p "$fixtures"
mkdir "$place"
trap 'rm -r "$place"' EXIT
cp -R "$here"/. "$place"
cd "$place"
