#!/bin/sh
# columns.sh PSORT: the kinds of a table's columns, and how their cells are read.
set -eu
# shellcheck source=tests/examples/checks.sh
. "$(dirname "$0")/checks.sh"

# orders SEPARATOR KEY CELL...: the cells are in order, whichever end comes first.
orders() {
	separator=$1 key=$2
	shift 2
	printf '%s\n' "$@" | awk -v s="$separator" '{ print "r" 999 - NR s "\"" $0 "\"" }' >rows
	{ echo "tag${separator}v" && cat rows; } >expected
	{ echo "tag${separator}v" && tac rows; } >input
	# shellcheck disable=SC2086 # the key may bring options
	same expected --csv -k $key input && same expected --csv -k $key expected
}

# A record without quotes gets its key by a shorter way, and the two ways must agree.
quotes_change_nothing() {
	awk 'function digits(n, s) { while (n-- > 0) s = s (rand() < 0.4 ? 0 : int(rand() * 10)); return s }
	BEGIN {
		srand(1)
		for (i = 0; i < 3000; i++)
			print substr("abababababababababababab", 1 + rand() * 2, rand() * 20) "," \
				(rand() < 0.3 ? "-" : "") digits(1 + rand() ^ 3 * 18) \
				(rand() < 0.6 ? "." digits(1 + rand() * 6) : "") "," digits(rand() ^ 4 * 90) "x" i
	}' >plain
	sed '1~2s/\(.*\),\(.*\)/\1,"\2"/' plain >mixed
	sort -s -t, "$@" plain >expected
	"$psort" --csv --header=0 -s "$@" mixed | tr -d '"' | cmp - expected &&
		"$psort" --csv --header=0 "$@" plain >expected &&
		"$psort" --csv --header=0 "$@" mixed | tr -d '"' | cmp - expected
}

check "quotes change no number's place" quotes_change_nothing -k2,2n
check "nor in reverse" quotes_change_nothing -k2,2nr -k3,3r
check "numbers" orders , v -inf -1e400 -20 -3 -.5 0 4e-08 0.5 +7.25 12.50 1.1E+2 1200.00 1e400 Infinity
check "long numbers" orders , v 0.10000000000000000000001 0.10000000000000000000002 \
	9007199254740992 9007199254740993 "1$(printf %0200d 0)" "1$(printf %0200d 1)"
check "grouping" orders , v 950 1,200 "11'000" 12,345.5 '20 000' 1,00,000 1,000,000 12,34,567
check "a decimal comma" orders ';' v 7,25 980 1.200 '1 200,5' "$(printf '11\342\200\257000')" 1.000.000
# shellcheck disable=SC2016 # these are dollars
check "money" orders , v '($1,040.00)' '$(40)' '-$3.10' '$-2' 1.50- '$ -' '£7.25' '12.50 EUR' 'US$1,200'
check "percent" orders , v -2% 9.5% '10 %' 0.5 100%
check "misfits go last" orders , v 1 2 10 30 1O abc NA
check "and so in reverse" orders , v:r 30 10 2 1O '#N/A'
check "mostly text" orders , v 1984 300 Alien DE NA ZA
check "text, as asked" orders , v:T 10 100 9
check "versions are text" orders , v 1.10.1 1.2.10 1.2.9
check "sizes" orders , v:h -1K 0 900B '1.5 KiB' 2k 1M NA
check "hexadecimal" orders , v:g -0x10 9 0xa 1e3 nan
check "ISO dates" orders , v 1999 2024-02 2024-02-29 2024-03-01T09:00:00+09:00 20240301T003000Z \
	'2024-03-01 00:30:00.25' 2024-03-01T00:30:00.3Z 2024-02-29T21:00-0500 2024/3/2
check "month first" orders , v 12/31/99 12/31/2023 1/5/2024 '1/20/2024 12:10 AM' '1/20/2024 9:05 am' \
	'1/20/2024 12:30 PM' '1/20/2024 1:00 p.m.' 11/2/2024
check "years of two digits" orders , v 12/31/69 12/31/1970 12/31/2067 12/31/68
check "leap days" orders , v 2000-02-29 2000-03-01 2024-02-29 2100-03-01 2100-03-02 1900-02-29
check "the minutes of an offset" orders , v 2024-03-01T09:00+05:45 2024-03-01T03:20Z \
	2024-03-01T09:00+0530 2024-03-01T03:40Z 2024-03-01T00:20-03:30
check "zeros after a fraction tie" gives 'v,w\n10:00:00.50,1\n10:00:00.5,2\n10:00:00.500,3\n' \
	'v,w\n10:00:00.50,1\n10:00:00.5,2\n10:00:00.500,3\n' --csv -s -k v
check "day first" orders , v 31-12-2023 05-01-2024 02-11-2024 31-02-2024
check "dots mean the day" orders ';' v 09.12.2023 5.1.2024 02.11.24
check "day or month, as given" orders , 'v --dates=mdy' 03/04/2024 04/03/2024
check "names of months" orders , v 'Tue Dec 29 16:51:53 UTC 1998' 'Dec 31, 2023' 3-JAN-24 \
	'Sat, 20 Jan 2024 10:00:00 +0100' 20/Jan/2024:09:30:00 Feb-24 'April 1st, 2024' '2 Sept. 2024'
check "times" orders , v 9:05 10:00:30 '1 PM'
check "months" orders , v:M 'feb 2' MARCH Sept. Marketing

check "numbers, asked of text" rejects 'k,v\na,1\nb,red\nc,tan\n' \
	"line 3: 'red' in column 2 is not a number, nor are most" --csv -k v:n
check "dates, asked of text" rejects 'k,v\na,red\n' "is not a date" --csv -k v:D
check "decimals or thousands" rejects 'k\tv\na\t2\nb\t1,500\n' \
	"line 3: '1,500' in column 2 could have decimals or thousands" --tsv -k v
check "both decimal marks" rejects 'k;v\na;1.5\nb;2,5\n' "line 3: '2,5' in column 2 has another" --csv -k v
check "day or month" rejects 'k,v\na,03/04/2024\n' 'give --dates=dmy or --dates=mdy' --csv -k v
check "day and month" rejects 'k,v\na,13/04/2024\nb,04/13/2024\n' "line 3: '04/13/2024' in column 2 has the month first" --csv -k v
check "dates against the option" rejects 'k,v\na,13/04/2024\n' 'not in the order' --csv -k v --dates=mdy
check "-u keeps other spellings" gives 'v\n7\n007\n7\n' 'v\n007\n7\n' --csv -u -k v
check "but not under a letter" gives 'v\n7\n007\n7\n' 'v\n7\n' --csv -u -k v:n
check "missing cells tie" gives 'v,w\nNA,2\n,3\nnull,1\n1,4\n' 'v,w\n1,4\nnull,1\nNA,2\n,3\n' --csv -k v -k w

warns_once() {
	{ echo k,v && seq -f 'a,%g' 100000 && seq -f 'b,x%g' 50000; } >input
	"$psort" --csv -k v input 2>errors >/dev/null &&
		[ "$(cat errors)" = "psort: input: line 100002: 'x1' in column 2 is not a number; such cells go last" ]
}
check "one warning names the first misfit" warns_once

explains() {
	printf 'Title\nk;v\na;1,5\n' | "$psort" --debug --csv -k v:r -k k 2>errors >/dev/null &&
		grep -q "separator: ';'" errors && grep -q 'header: line 2' errors &&
		grep -q "key 1: column 2 'v': numbers, with a decimal comma, reversed" errors &&
		grep -q "key 2: column 1 'k': text" errors
}
check "--debug explains" explains

# The cell that settles the column comes last, after a stretch of missing ones.
{ echo k,v && yes a, | head -n 30000 && yes "$(printf 'b,02/01/2024\nc,01/02/2024')" | head -n 60000; } >early
printf 'k,v\nd,01/13/2024\n' >late
{ echo k,v && grep ^c early && grep ^d late && grep ^b early && grep ^a early; } >settled
{ cat early && tail -n 1 late; } >both
piped() {
	# shellcheck disable=SC2002 # a pipe cannot be read twice
	cat both | "$@"
}
check "looks ahead in a file" same settled --csv -k v -S 1M both
check "in standard input" same settled --csv -k v <both
check "in a pipe" piped same settled --csv -k v
check "in a later file" same settled --csv -k v early late
check "but not past the budget" piped refuses 'shows too late' "$psort" --csv -k v -S 1M

localedef -i fr_FR -f UTF-8 ./fr_FR.UTF-8
in_french() (
	# With LOCPATH set, newlocale itself leaks in glibc.
	export LOCPATH="$PWD" LC_ALL=fr_FR.UTF-8 ASAN_OPTIONS=detect_leaks=0
	"$@"
)
check "a locale's months" in_french orders , 'v:M --locale' janv. FÉVRIER mars juillet août
check "a locale's dates" in_french orders , 'v --locale' '3 février 2024' '1 mars 2024' '2 déc. 2024'
check "a locale settles the mark" in_french orders , 'v --locale' 1,200 950
check "text in a locale" in_french orders , 'v --locale' a A é f
# Texts that differ only in punctuation, case or accents, in two keys.
near_ties() {
	for a in '1 A' 1a a-1 a1 é E e; do printf "$a,%s\n" '1 A' 1a a-1 a1 é E e; done >input
	sort -s -t, -k1,1r -k2,2 input >expected && same expected --csv --locale -s -k1,1r -k2,2 input &&
		same expected --csv --locale -s -k1,1r -k2,2 --transport pipe input
}
check "near ties in a locale" in_french near_ties

# Each value is spelled in one of several ways, and the reference sorts the plain figure beside it.
against_sort() {
	awk -v kind="$1" 'BEGIN {
		srand(1)
		split("January February March April May June July August September October November December", names)
		for (i = 0; i < 30000; i++) {
			way = int(rand() * 4)
			if (kind == "numbers") {
				n = int(rand() * 9000) - 4500
				size = n < 0 ? -n : n
				grouped = size < 1000 ? size : sprintf("%d,%03d", size / 1000, size % 1000)
				cell = way == 0 ? sprintf("%.3e", n) : way == 1 ? n "00%" : \
					n >= 0 ? "$" grouped ".00" : way == 2 ? "(" grouped ")" : "-" grouped
			} else {
				y = 1998 + int(rand() * 4); m = 1 + int(rand() * 12); d = 1 + int(rand() * 28)
				n = 10000 * y + 100 * m + d
				cell = way == 0 ? sprintf("%d-%02d-%02d", y, m, d) : way == 1 ? m "/" d "/" y : \
					way == 2 ? names[m] " " d ", " y : \
					sprintf("%d-%s-%02d", d, substr(names[m], 1, 3), y % 100)
			}
			printf "%d,%d,\"%s\"\n", n, i, cell
		}
	}' >input
	sort -s -t, -k1,1n input >expected && same expected --csv -s -k3,3 input &&
		sort -s -t, -k1,1nr input >expected && same expected --csv -s -k3,3r -S 1M input
}
check "random numbers, stably" against_sort numbers
check "random dates, stably" against_sort dates
finish
