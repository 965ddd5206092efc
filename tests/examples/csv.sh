#!/bin/sh
# csv.sh PSORT: the records, separators and headers of tables, as people save them.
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
check "no record" gives '' '' --csv -k price
check "a limit" by_price 'id,price\na,3\nb,2\nc,1\n' 'id,price\nc,1\n' --limit 1

check "a byte-order mark" by_price '\357\273\277price\n10\n9\n' '\357\273\277price\n9\n10\n'
check "CRLF, and no last one" by_price 'id,price\r\na,10\r\nb,9' 'id,price\r\nb,9\r\na,10\r\n'
check "empty lines" by_price '\nid,price\n\na,10\n \nb,9\n\n' 'id,price\nb,9\na,10\n'
check "semicolons and decimal commas" by_price 'id;price\na;1,5\nb;1,25\n' 'id;price\nb;1,25\na;1,5\n'
check "tabs" by_price 'id\tprice\na,b\t10\nc\t9\n' 'id\tprice\nc\t9\na,b\t10\n'
check "another letter case" by_price 'Id, PRICE\na, 10\nb, "9"\n' 'Id, PRICE\nb, "9"\na, 10\n'
check "a title that is counted" gives 'Prices\nid,price\na,10\nb,9\n' \
	'Prices\nid,price\nb,9\na,10\n' --csv --header=2 -k price:n

check "a title" by_price 'Prices\nid,price\na,2\nb,1\n' 'Prices\nid,price\nb,1\na,2\n'
check "a title with the key's name" by_price 'Price\nid,price\na,2\nb,1\n' 'Price\nid,price\nb,1\na,2\n'
check "a title with a stray quote" by_price '"A" list\nid,price\na,2\nb,1\n' \
	'"A" list\nid,price\nb,1\na,2\n'
check "a header that is not declared" gives 'id,price\na,10\nb,9\n' 'id,price\nb,9\na,10\n' --csv -k2,2
check "no header, as declared" gives 'id,price\na,10\nb,9\n' 'b,9\na,10\nid,price\n' \
	--csv --header=0 -k2,2
check "no header, as the cells show" gives 'a,10\nb,9\n' 'b,9\na,10\n' --csv -k2,2
check "a title and a header, with no key" gives 'Stock,,\n,,\nn,a,b\n10,x,y\n9,x,y\n8,x,y\n' \
	'Stock,,\n,,\nn,a,b\n8,x,y\n9,x,y\n10,x,y\n' --csv
check "a header of empty cells" gives ',\nb,1\na,2\n' ',\na,2\nb,1\n' --csv --header
check "a name that no line has" rejects 'id,cost\na,1\n' "no column 'price', only: id,cost" --csv -k price
check "a line that states the separator" gives 'sep=:\nid:n\na,b:2\nc,d:1\n' \
	'sep=:\nid:n\nc,d:1\na,b:2\n' --csv -k n
check "comments" gives '# a, b\n\n# c\nid,n\na,10\nb,9\n' '# a, b\n\n# c\nid,n\nb,9\na,10\n' \
	--csv --comment='#' -k n
check "a comment that names the columns" gives '##v4\n#ID\tPOS\na\t10\nb\t9\n' \
	'##v4\n#ID\tPOS\nb\t9\na\t10\n' --tsv --comment='#' -k pos -k ID
check "comments above plain lines" gives '@z\n@y\nb\n@x\n' '@z\n@y\n@x\nb\n' --comment=@
check "a name finds tabs" gives 'who\tn\nAl Bo\t10\nCy\t9\n' 'who\tn\nCy\t9\nAl Bo\t10\n' -k n
check "a name falls back to blanks" gives ' N CMD\n10 a z\n 9 a y\n 8 b\n' \
	' N CMD\n 9 a y\n10 a z\n 8 b\n' -k cmd
check "a name, with -t and -z" gives 'k:n\0a\nb:10\0c:9\0' 'k:n\0c:9\0a\nb:10\0' -z -t: -k n
check "a position beside a name is sort's" gives 'k n\na 9\na 10\n' 'k n\na 10\na 9\n' -k k -k2,2
check "quotes are text in TSV" gives 'k\tn\n"a\t3\nb\t2\nc"\t1\n' 'k\tn\nc"\t1\nb\t2\n"a\t3\n' --tsv -k n
check "stray quotes between tabs" gives 'n\tk\n3\t"a\n2\tb\n1\tc"\n' 'n\tk\n1\tc"\n2\tb\n3\t"a\n' --csv -k n
check "needed quotes between tabs" gives '"n"\t"k"\n3\t"a\nb"\n"2"\t"c\td"\n' \
	'"n"\t"k"\n"2"\t"c\td"\n3\t"a\nb"\n' --csv -k n
check "a separator that ends each row" by_price 'id,price\na,2,\nb,1,\n' 'id,price\nb,1,\na,2,\n'
check "one column with bars" gives 'tags\nb|c\na|d\n' 'tags\na|d\nb|c\n' --csv --header
check "one column keeps its empty lines" gives 'v\n2\n\n1\n' 'v\n1\n2\n\n' --csv
check "-u keeps cells of blanks" gives 'k,n\n,1\n ,1\n,1\na,1\n' 'k,n\na,1\n ,1\n,1\n' --csv -u
check "compressed bytes" rejects '\037\213\010\0\0\0\0\0\0\003abc' 'compressed with gzip' --csv
check "an unclosed quote" not_by_price 'id,price\na,1\n"b,2\nc,3\n' 'line 3: a quote is not closed'
check "an unquoted decimal comma" not_by_price 'id,price\na,1\nb,1,5\n' 'line 3: there are 3 cells'
check "two separators" rejects 'a,b;c\nd,e;f\n' "both ',' and ';' could separate" --csv
check "CR alone" by_price 'id,price\r"a\nb",2\rc,1' 'id,price\rc,1\r"a\nb",2\r'
check "line ends of two kinds" not_by_price 'id,price\na,1\rb,2\n' 'line 2: some lines end in a CR alone'
check "UTF-16" not_by_price '\377\376i\0d\0\n\0' 'line 1: this looks like UTF-16'
check "UTF-16 without a mark" rejects '\0b\0\n\0a\0\n' 'line 1: this looks like UTF-16' --csv
check "a decimal comma before an empty cell" not_by_price 'id,price,note\na,1.5,\nb,1,9,\n' \
	'line 3: there are 4 cells'
check "a title with a comma" gives 'Sales, 2024\nid;price\na;1,9\nb;20,1\nc;3,5\n' \
	'Sales, 2024\nid;price\na;1,9\nc;3,5\nb;20,1\n' --csv --header -k 2n
check "a title above text" rejects 'Towns\nid\ttown\nz\tRome\na\tOslo\n' \
	'line 2: there are 2 cells' --csv --header
check "a padded title above text" rejects 'Towns,,\nid,town,land\nz,Rome,it\n' 'if that is a title' \
	--csv --header
check "a last column without a name" by_price 'price,\n2,x\n1,y\n' 'price,\n1,y\n2,x\n'
check "a name that is a number" gives 'id,2024\na,2\nb,1\n' 'id,2024\nb,1\na,2\n' --csv --header -k 2024
check "a name that is a position" rejects 'id,1d\na,2\n' "write '1d:' for the name" --csv --header -k 1d
check "letter case beyond ASCII" gives 'x,Ärger\na,2\nb,1\n' 'x,Ärger\nb,1\na,2\n' --csv --header -k ärger
checked() {
	printf %b "$1" | refuses "$2" "$psort" --csv --header -c -k price:n
}
check "a check" checked 'id,price\na,2\nb,1\nc,0\n' '-:3: disorder: b,1'
check "a check of numbers in doubt" checked 'id;price\na;2,000\nb;1\n' 'could have decimals'
check "a locale that is not there" refuses 'is not installed' \
	env LC_ALL=xx_XX.UTF-8 "$psort" --csv --locale /dev/null
check "two columns of one name" not_by_price 'price,price\n1,2\n' "2 columns are named 'price'"

printf 'id,price\na,2\n' >other
check "one header for several files" by_price 'ID,Price\nb,1\nc,3\n' 'id,price\nb,1\na,2\nc,3\n' other -
check "a later file without the inferred header" gives 'b,1\n' 'id,price\nb,1\na,2\n' --csv -k2,2 other -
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
# Here the quotes that matter come long after the records that show the separator.
large_with_tabs() {
	# shellcheck disable=SC2016 # it is awk's
	records='{ printf(($1 > 50000 && $1 % 3) ? "%d\t\"%s\nx\"\n" : "%d\t%s\n", $1, $2) }'
	awk '{ print NR, $0 }' $dictionary | awk "$records" >input
	awk '{ print NR, $0 }' $dictionary | sort -rn | awk "$records" >expected
	[ -s input ] && same expected --csv -k1,1r input
}
# Its cost is that of its bytes: a key for each of rows times columns would not fit.
ragged() {
	seq -s, -f 'c%g' 20000 >expected
	cp expected input
	seq -f '%g,x' 20000 -1 1 >>input
	seq -f '%g,x' 20000 >>expected
	same expected --csv --header -S 20M -T no-such-directory input
}
check "many records between tabs" large_with_tabs
check "a wide header over short rows" ragged
check "many records" large
check "many records, beyond memory" large -S 1M
finish
