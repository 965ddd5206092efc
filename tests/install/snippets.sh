#!/bin/sh
# The C that the docs show is compiled: a block either compiles alone, or is a run of lines from a
# file under examples/. Blocks are those marked "c" in Markdown, and the literal ones in section 3.
set -eu
cd "$(dirname "$0")/../.."
# shellcheck source=tests/install/common.sh
. tests/install/common.sh

# Each block becomes a file that is named for its page and line.
# shellcheck disable=SC2016 # the program is awk's
find . docs docs/man -maxdepth 1 \( -name '*.md' -o -name '*.3' \) -exec awk -v to="$scratch" '
	/^```$/ || /^\.Ed/ { block = "" }
	block && FILENAME ~ /\.3$/ { gsub(/\\e/, "\\") }
	block { print >block }
	/^```c$/ || /^\.Bd -literal/ {
		parts = split(FILENAME, path, "/")
		block = to "/" path[parts] ":" FNR
	}
' {} +

is_excerpt() {
	lines=$(cat "$1")
	for source in examples/*.[ch] examples/*/*.[ch]; do
		case $(echo && cat "$source" && echo .) in
		*"
$lines
"*) return ;;
		esac
	done
	return 1
}

# An excerpt of a program may define a static function that it never calls.
is_compiled() {
	is_excerpt "$1" || c11 -D_GNU_SOURCE -Wno-unused-function -Iinclude -fsyntax-only "$1"
}

for block in "$scratch"/*; do
	check "${block##*/}" is_compiled "$block"
done
finish
