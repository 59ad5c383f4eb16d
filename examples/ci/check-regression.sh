#!/bin/sh
# Exits with 1 if performance has regressed, or if the profiles cannot be compared.
#
#   check-regression.sh BEFORE AFTER [SETTING=VALUE ...]
#
# BEFORE and AFTER are files, directories or quoted globs. The top of gate.sql lists the settings.
# If you copy this script elsewhere, set PROFVTAB_GATE to the path of gate.sql.
# SQLITE3 names another shell, and PROFVTAB_LIBRARY a library that is not installed.
set -eu

gate=${PROFVTAB_GATE:-$(dirname "$0")/../../sql/gate.sql}

usage() {
    echo "usage: $0 BEFORE AFTER [{min_growth,min_share,max_p,max_total,options}=VALUE ...]" >&2
    exit 2
}

parameter() {
    printf "REPLACE INTO temp.sqlite_parameters VALUES (':%s', '%s');" \
        "$1" "$(printf %s "$2" | sed "s/'/''/g")"
}

[ $# -ge 2 ] || usage
parameters=$(parameter before "$1" && parameter after "$2" && parameter markdown 1)
shift 2
for setting in "$@"; do
    case $setting in
    min_growth=* | min_share=* | max_p=* | max_total=* | options=*)
        parameters=$parameters$(parameter "${setting%%=*}" "${setting#*=}")
        ;;
    *) usage ;;
    esac
done

# Read first, so that a missing gate.sql fails the job.
script=$(cat "$gate")
printf '%s\n' ".load '${PROFVTAB_LIBRARY:-profvtab}'" '.parameter init' "$parameters" "$script" |
    "${SQLITE3:-sqlite3}" -init /dev/null -batch -bail -markdown :memory:
