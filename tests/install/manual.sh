#!/bin/sh
# On a macro's line, mdoc takes some English words for macros, and so does not print them. Such a
# word needs "\&" before it.
set -eu
cd "$(dirname "$0")/../.."
# shellcheck source=tests/install/common.sh
. tests/install/common.sh

# Prints the lines that lose a word. "No" is meant as a macro only where it ends another's font.
keeps_its_words() {
	awk -v fonts='^[.]?(Ar|Cm|Dv|Em|Er|Ev|Fa|Fl|Fn|Ic|Li|Nm|Pa|Sy|Va|Vt|Xr)$' '
		/^\.[A-Z]/ && !/^\.(Nd|Dd|Dt|Os)/ {
			gsub(/"[^"]*"/, "quoted")
			in_font = 0
			for (i = 2; i <= NF; i++) {
				if ($(i - 1) ~ fonts)
					in_font = 1
				if ($i ~ /^(Ad|An|At|Do|In|Ms|So)$/ || ($i == "No" && !in_font)) {
					print "# line " FNR ": " $0
					lost = 1
				}
			}
		}
		END { exit lost }
	' "$1"
}

is_caught() {
	! echo "$1" | keeps_its_words - >/dev/null
}

for line in '.It No row is lost' '.Ss At exit' '.Dq Error: No such file' '.It Fl a In place'; do
	check "the check catches $line" is_caught "$line"
done
for page in docs/man/*; do
	check "${page##*/} keeps its words" keeps_its_words "$page"
done
finish
