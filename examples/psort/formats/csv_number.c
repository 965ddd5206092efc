/* Either a point or a comma may be the decimal mark, unless --locale says which it is. */
#include "formats/csv_number.h"

#include "cli/keydef.h"
#include "cli/options.h"
#include "keys/alphabet.h"
#include "keys/numbers.h"

#include <stdlib.h>

static size_t copy_digits(struct span *cell, struct bytes *number)
{
	const size_t before = number->used;

	while (cell->at < cell->end && is_digit(*cell->at))
		bytes_put(number, *cell->at++);
	return number->used - before;
}

static bool starts_group(struct span cell)
{
	return span_length(cell) > 3 && *cell.at == alphabet.thousands_separator &&
	       is_digit(cell.at[1]) && is_digit(cell.at[2]) && is_digit(cell.at[3]) &&
	       (span_length(cell) == 4 || !is_digit(cell.at[4]));
}

bool number_read(struct span cell, unsigned flags, struct bytes *number, enum mark *mark)
{
	char *end;

	number->used = 0;
	*mark = NO_MARK;
	if (*cell.at == '-')
		bytes_put(number, '-');
	cell.at += *cell.at == '-' || *cell.at == '+';

	const bool zero_first = cell.at < cell.end && *cell.at == '0';
	size_t whole = copy_digits(&cell, number), fraction = 0;
	const bool groups = whole && whole <= 3 && !zero_first;

	for (; groups && starts_group(cell); whole += copy_digits(&cell, number))
		cell.at++;
	if (cell.at < cell.end &&
	    (*cell.at == alphabet.decimal_point || (*cell.at == ',' && !options.locale))) {
		const bool comma = *cell.at++ == ',';

		bytes_put(number, (unsigned)alphabet.decimal_point);
		fraction = copy_digits(&cell, number);
		if (!options.locale)
			*mark = (comma ? COMMA : POINT) + (groups && fraction == 3);
	}
	bytes_add(number, cell.at, span_length(cell));
	*bytes_room(number, 1) = '\0';
	if (flags & GENERAL) {
		(void)strtold((const char *)number->data, &end);
		return number->used && end == (char *)number->data + number->used;
	}
	if (flags & HUMAN && cell.at < cell.end &&
	    rank_of_suffix(flags & FOLD ? alphabet.upper[*cell.at] : *cell.at)) {
		cell.at++;
		cell.at += span_starts_with(cell, "i");
	}
	cell.at += flags & HUMAN && span_starts_with(cell, "B");
	return whole + fraction && cell.at == cell.end;
}

const char *marks_problem(const uint64_t lines[NO_MARK], unsigned char separator, uint64_t *line)
{
	*line = lines[COMMA] ? lines[COMMA] : lines[DOUBTFUL_COMMA];
	if (*line && (lines[POINT] || lines[DOUBTFUL_POINT]))
		return "this number has a comma, and others have a decimal point";
	if (*line && !lines[COMMA])
		return "the comma could mark decimals or thousands";
	/* Spreadsheets write semicolons where the comma is the decimal mark. */
	*line = lines[DOUBTFUL_POINT];
	if (*line && !lines[POINT] && separator == ';')
		return "the point could mark decimals or thousands";
	return NULL;
}
