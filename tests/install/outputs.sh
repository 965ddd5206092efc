#!/bin/sh
# outputs.sh COMMAND...: the command, which runs outputs.c, writes the bytes that it does on x86-64
# with glibc. The sum changes only if that program does.
set -eu
expected=f2d7224fc8bebe462c1d6d307b0b11c5323b7343fb46b2846886a0f046681b92
sum=$({ "$@" || echo failed; } | sha256sum)

echo 1..1
if [ "${sum%% *}" != $expected ]; then
	echo "not ok 1 - the outputs have the sum ${sum%% *}"
	exit 1
fi
echo "ok 1 - the same bytes as on x86-64 with glibc"
