#!/bin/sh
# in-locales.sh PROGRAM: gives it the names of some locales, which are made for it. Czech and Danish
# have letters of two characters.
set -eu
LOCPATH=$(mktemp -d)
trap 'rm -rf "$LOCPATH"' EXIT
for name in en_US cs_CZ da_DK; do
	localedef -i $name -f UTF-8 "$LOCPATH/$name.UTF-8"
done
export LOCPATH
"$1" en_US.UTF-8 cs_CZ.UTF-8 da_DK.UTF-8
