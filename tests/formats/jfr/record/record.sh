#!/bin/sh
# Records the fixtures. Needs zstd, and JDK 25 for its CPU-time samples.
. "$(dirname "$0")/../../begin.sh"

javac -d . Shop.java
java -XX:StartFlightRecording=filename=shop.jfr,settings=./costs.jfc demo.Shop
# The damage tests would unpack gzip, and take long over the 100 KB of types that the JDK declares.
zstd -19 -c shop.jfr >"$fixtures/jdk25.jfr.zst"
python3 "$here/../../../flight_recording.py" >"$fixtures/written.jfr"
