#!/bin/sh
# csv.sh PSORT: psort --csv, on files as people save them.
set -eu
# shellcheck source=tests/examples/checks.sh
. "$(dirname "$0")/checks.sh"

# by_price INPUT OUTPUT OPTION...
by_price() {
	gives "$@" --csv --header -k price:n
}

# not_by_price INPUT MESSAGE OPTION...
not_by_price() {
	rejects "$@" --csv --header -k price:n
}

check "quotes, separators and newlines in cells" gives \
	'"b,1",x\n"a\n""q""",y\na,z\n' 'a,z\n"a\n""q""",y\n"b,1",x\n' --csv
check "quotes play no part" gives '"b"\na\n"a"\n' 'a\n"b"\n' --csv -u
check "two columns by name" gives 'country,price\nfr,9\nde,1\nfr,10\n' \
	'country,price\nde,1\nfr,10\nfr,9\n' --csv --header -k country -k price:nr
check "a column by number" gives 'b,1\na,2\n' 'b,1\na,2\n' --csv -k2,2n
check "empty cells go last" by_price 'id,price\na,\nb,2\nc\nd,-1\n' 'id,price\nd,-1\nb,2\na,\nc\n'
check "in reverse too" gives 'a,\nb,1\nc,2\n' 'c,2\nb,1\na,\n' --csv -k2,2nr
check "a limit" by_price 'id,price\na,3\nb,2\nc,1\n' 'id,price\nc,1\n' --limit 1

check "a byte-order mark" by_price '\357\273\277price\n10\n9\n' '\357\273\277price\n9\n10\n'
check "CRLF, and no last one" by_price 'id,price\r\na,10\r\nb,9' 'id,price\r\nb,9\r\na,10\r\n'
check "empty lines" by_price '\nid,price\n\na,10\n \nb,9\n\n' 'id,price\nb,9\na,10\n'
check "semicolons and decimal commas" by_price 'id;price\na;1,5\nb;1,25\n' 'id;price\nb;1,25\na;1,5\n'
check "tabs" by_price 'id\tprice\na,b\t10\nc\t9\n' 'id\tprice\nc\t9\na,b\t10\n'
check "another letter case" by_price 'Id, PRICE\na, 10\nb, "9"\n' 'Id, PRICE\nb, "9"\na, 10\n'
check "a title that is counted" gives 'Prices\nid,price\na,10\nb,9\n' \
	'Prices\nid,price\nb,9\na,10\n' --csv --header=2 -k price:n

check "a title" not_by_price 'Prices\nid,price\na,1\n' 'line 2 has it, so if a title is above'
check "a header that is not declared" rejects 'id,price\na,1\n' 'give --header' --csv -k2,2n
check "text among numbers" not_by_price 'id,price\n"a\nb",1\nc,n/a\n' \
	"line 4: 'n/a' in column 2 is not a number"
check "an exponent" not_by_price 'price\n1.5E+01\n' 'g reads exponents'
check "thousands" not_by_price 'price\n"1,000.5"\n' 'thousands may be separated only with --locale'
check "an unclosed quote" not_by_price 'id,price\na,1\n"b,2\nc,3\n' 'line 3: a quote is not closed'
check "an unquoted decimal comma" not_by_price 'id,price\na,1\nb,1,5\n' 'line 3: there are 3 cells'
check "decimals or thousands" not_by_price 'id;price\na;1,500\nb;2\n' \
	'line 2: column 2: the comma could mark decimals or thousands'
check "both decimal marks" not_by_price 'id;price\na;1.5\nb;2,5\n' 'line 3: column 2: this number'
check "two separators" rejects 'a,b;c\nd,e;f\n' "both ',' and ';' could separate" --csv
check "CR alone" not_by_price 'id,price\ra,1\r' 'line 1: a CR alone'
check "UTF-16" not_by_price '\377\376i\0d\0\n\0' 'line 1: this looks like UTF-16'
check "UTF-16 without a mark" rejects '\0b\0\n\0a\0\n' 'line 1: this looks like UTF-16' --csv
check "a decimal comma before an empty cell" not_by_price 'id,price,note\na,1.5,\nb,1,9,\n' \
	'line 3: there are 4 cells'
check "a title with a comma" rejects 'Sales, 2024\nid;price\na;1,9\nb;20,1\nc;3,5\n' \
	'if that is a title' --csv --header -k 2n
check "a title, and a short row" rejects 'Prices\nid\tprice\nz\t1\na\t2\nTotal\n' \
	'line 2: there are 2 cells' --csv --header
check "a padded title" rejects 'Sales,2024,\nid,price,count\nz,1,1\n' 'if that is a title' --csv --header
check "a last column without a name" by_price 'price,\n2,x\n1,y\n' 'price,\n1,y\n2,x\n'
check "a word that starts as a month does" rejects 'Feb\nMarketing\n' \
	"line 2: 'Marketing' in column 1 is not a month" --csv -M
check "months in full" gives 'Sept.\nMARCH\nfeb 2\n' 'feb 2\nMARCH\nSept.\n' --csv -M
check "a name that is a number" gives 'id,2024\na,2\nb,1\n' 'id,2024\nb,1\na,2\n' --csv --header -k 2024
check "a name that is a position" rejects 'id,1d\na,2\n' "write '1d:' for the name" --csv --header -k 1d
check "letter case beyond ASCII" gives 'x,Ärger\na,2\nb,1\n' 'x,Ärger\nb,1\na,2\n' --csv --header -k ärger
checked() {
	printf %b "$1" | refuses "$2" "$psort" --csv --header -c -k price:n
}
check "a check" checked 'id,price\na,2\nb,1\nc,0\n' '-:3: disorder: b,1'
check "a check of numbers in doubt" checked 'id;price\na;2,000\nb;1\n' 'could mark decimals'
check "a locale that is not there" refuses 'is not installed' \
	env LC_ALL=xx_XX.UTF-8 "$psort" --csv --locale /dev/null
endless_cr() {
	yes a,b | tr '\n' '\r' | head -c 100000 >start && mkfifo endless &&
		{ cat start >&3 & refuses 'a CR alone' timeout 20 "$psort" --csv endless; } 3<>endless
}
check "CR alone, before the end of the input" endless_cr
check "two columns of one name" not_by_price 'price,price\n1,2\n' "2 columns are named 'price'"

printf 'id,price\na,2\n' >other
check "one header for several files" by_price 'ID,Price\nb,1\nc,3\n' 'id,price\nb,1\na,2\nc,3\n' other -
check "headers that differ" not_by_price 'price,id\n1,b\n' 'line 1: the header differs' other

# Each record has a newline in a cell, so that many blocks end inside quotes.
large() {
	# shellcheck disable=SC2016 # it is awk's
	records='{ printf "\"%s\n,\"\"\",%d\n", $2, $1 }'
	awk '{ print NR % 1000, $0 }' $dictionary >numbered
	awk "$records" numbered >input
	sort -s -n numbered | awk "$records" >expected
	same expected --csv -s -k2,2n "$@" input
}
check "many records" large
check "many records, beyond memory" large -S 1M
finish
