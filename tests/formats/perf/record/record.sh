#!/bin/sh
# Records the fixtures again. NAME.perf is what `perf script` prints. The reports that the
# tests compare them with, from `perf report`, go into this directory as NAME.report.
. "$(dirname "$0")/../../begin.sh"

cc -O0 -g -fno-omit-frame-pointer -pthread mill.c -o mill

perf record -q -e cpu-clock -F 200 -g -d --sample-cpu -o chains.data ./mill 15
perf record -q -e cpu-clock -F 200 --call-graph dwarf -o dwarf.data ./mill 10
perf record -q -e cpu-clock,page-faults -F 200 -d -o flat.data ./mill 10
perf record -q -e syscalls:sys_enter_mmap -g -o tracepoint.data ./mill 1

save() {
    name=$1
    data=$2
    shift 2
    perf script -i "$data.data" "$@" |
        sed -e 's/^\(# hostname :\).*/\1 demo/' -e 's/^\(# os release :\).*/\1 6.1.0/' \
            >"$fixtures/$name.perf"
}

save chains chains --header
save chains-records chains --show-task-events --show-round-events
save chains-more-fields chains --ns -F +pid,+misc,+addr,+insn,+insnlen,+srccode
save chains-no-heading chains -F ip,sym
save chains-no-event chains -F comm,tid,period,ip,sym,dso
save dwarf dwarf
save dwarf-srcline dwarf -F +srcline
save flat flat
save flat-more-fields flat -F +addr,+data_src,+insnlen,+srcline
save tracepoint tracepoint

for data in chains flat; do
    perf report -i "$data.data" --stdio --no-children -g none -t '|' -F period,sample,sym |
        grep -e '^# Samples' -e '^[^#]' | tr -s ' ' | sed 's/ $//' >"$here/$data.report"
done
