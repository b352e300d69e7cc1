#!/bin/sh
# repeat.sh COUNT COMMAND...: fails as soon as one run does.
count=$1
shift
for _ in $(seq "$count"); do "$@" || exit; done
