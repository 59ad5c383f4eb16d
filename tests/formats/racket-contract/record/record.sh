#!/bin/sh
# Records current*.txt again. The other layouts have written fixtures.
. "$(dirname "$0")/../../begin.sh"

racket shop.rkt >"$fixtures/current.txt"
racket shop.rkt --space-efficient >"$fixtures/current-space-efficient.txt"
