#!/bin/sh
# Records the fixtures. Needs JDK 25, for its CPU-time samples.
. "$(dirname "$0")/../../begin.sh"

javac -d . Shop.java
java -XX:StartFlightRecording=filename=shop.jfr,settings=./costs.jfc demo.Shop
gzip -9nc shop.jfr >"$fixtures/jdk25.jfr.gz"
python3 "$here/../../../flight_recording.py" >"$fixtures/written.jfr"
