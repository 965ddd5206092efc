/*
 * Reads dates such as 2024-03-01T09:00:00+09:00, 1/20/2024 9:05 AM and "Dec 31, 2023". The bytes of
 * one are its second in UTC, and then the digits of the fraction. A date without an offset is taken
 * to be in UTC, and a part that it lacks to be the least.
 */
#include "tables/scan.h"
#include "tables/value.h"

#include <stdint.h>
#include <wchar.h>
#include <wctype.h>

struct date {
	int year, month, day;
	int second; /* from the day's start, less the offset */
	struct span fraction;
	bool has_time;
};

struct figure {
	int value;
	size_t digits;
};

/* None that belongs in a date has over eight digits. */
static struct figure take_figure(struct span *text)
{
	const struct span digits = take_digits(text);
	struct figure figure = { 0, span_length(digits) };

	for (size_t i = 0; i < least(figure.digits, 8); i++)
		figure.value = 10 * figure.value + digits.at[i] - '0';
	return figure;
}

static bool is_small(struct figure figure)
{
	return figure.digits == 1 || figure.digits == 2;
}

/* Two digits are a year from 1969 to 2068, as for strptime. */
static int year_of(struct figure figure)
{
	return figure.value + (figure.digits > 2 ? 0 : figure.value < 69 ? 2000 : 1900);
}

/* Takes a name, or at least its first three letters. Returns its number from 1, or 0. */
static int take_english(struct span *text, const char *const *names, int count)
{
	size_t length = 0;

	while (length < span_length(*text) &&
	       (is_letter(text->at[length]) || text->at[length] > 127))
		length++;
	for (int i = 0; length >= 3 && i < count; i++) {
		size_t same = 0;

		while (same < length && (text->at[same] | 0x20) == names[i][same])
			same++;
		if (same == length) {
			text->at += length;
			return i + 1;
		}
	}
	return 0;
}

static wint_t take_character(struct span *text)
{
	wchar_t wide = L'\0';
	const size_t used =
		mbrtowc(&wide, (const char *)text->at, span_length(*text), &(mbstate_t){ 0 });

	if (!used || used > span_length(*text))
		return *text->at++;
	text->at += used;
	return towupper((wint_t)wide);
}

/* Where one of the locale's names ends that the text starts with, or the text's start. */
static const unsigned char *after_name(struct span text, const char *own)
{
	const unsigned char *const start = text.at;
	struct span name = { (const unsigned char *)own, (const unsigned char *)own + strlen(own) };

	name.end -= name.at < name.end && name.end[-1] == '.';
	while (name.at < name.end) {
		text.at = skip_blanks(text);
		if (text.at == text.end || take_character(&text) != take_character(&name))
			return start;
	}

	const unsigned char *const end = text.at;

	return text.at < text.end && iswalpha(take_character(&text)) ? start : end;
}

/* Returns the month from 1, or 0. */
static int take_month(struct span *text)
{
	static const char *const names[MONTHS] = {
		"january", "february", "march",	    "april",   "may",	   "june",
		"july",	   "august",   "september", "october", "november", "december"
	};
	const struct span all = *text;
	int found = 0;

	for (int i = 0; alphabet.from_environment && i < 2 * MONTHS; i++) {
		const unsigned char *const end = after_name(
			all, i < MONTHS ? alphabet.months[i] : alphabet.full_months[i - MONTHS]);

		if (end > text->at) {
			text->at = end;
			found = 1 + i % MONTHS;
		}
	}
	return found ? found : take_english(text, names, MONTHS);
}

static bool take_weekday(struct span *text)
{
	static const char *const names[] = { "monday", "tuesday",  "wednesday", "thursday",
					     "friday", "saturday", "sunday" };

	return take_english(text, names, COUNT(names));
}

/* The zones of mail headers, and those of Europe. Returns the seconds east of UTC. */
static int take_zone(struct span *text)
{
	static const struct {
		const char *name;
		int hours;
	} zones[] = { { "z", 0 },    { "utc", 0 },  { "gmt", 0 },  { "est", -5 },
		      { "edt", -4 }, { "cst", -6 }, { "cdt", -5 }, { "mst", -7 },
		      { "mdt", -6 }, { "pst", -8 }, { "pdt", -7 }, { "bst", 1 },
		      { "cet", 1 },  { "cest", 2 }, { "eet", 2 },  { "eest", 3 } };

	for (size_t i = 0; at_letter(*text) && i < COUNT(zones); i++)
		if (take_word(text, zones[i].name))
			return 3600 * zones[i].hours;
	return 0;
}

/* A figure outweighs a name on either side of it, as in "GMT+2" and "+0100 CET". */
static bool take_offset(struct span *text, int *offset)
{
	take_spaces(text);
	*offset = take_zone(text);
	take_spaces(text);

	const bool west = take_byte(text, '-');

	if (!west && !take_byte(text, '+'))
		return true;

	const struct figure first = take_figure(text);
	const int hours = is_small(first) ? first.value : first.value / 100;
	const int minutes = !is_small(first)	 ? first.value % 100 :
			    take_byte(text, ':') ? take_figure(text).value :
						   0;

	if (!first.digits || first.digits > 4 || hours > 23 || minutes > 59)
		return false;
	*offset = (west ? -60 : 60) * (60 * hours + minutes);
	take_spaces(text);
	take_zone(text);
	return true;
}

/* Takes 9:05, 09:05:30.25, 9 PM or, if it may be basic, ISO's 090530; and then an offset. */
static bool take_time(struct span *text, struct date *date, bool may_be_basic)
{
	static const char *const mornings[] = { "a.m.", "am" }, *const evenings[] = { "p.m.",
										      "pm" };
	const struct figure first = take_figure(text);
	int parts[3] = { first.value }, offset;
	size_t count = 1;

	if (may_be_basic && (first.digits == 4 || first.digits == 6)) {
		count = first.digits / 2;
		for (size_t i = count, left = (size_t)first.value; i--; left /= 100)
			parts[i] = (int)(left % 100);
	} else if (!is_small(first)) {
		return false;
	}
	while (count < 3 && take_byte(text, ':')) {
		const struct figure next = take_figure(text);

		if (next.digits != 2)
			return false;
		parts[count++] = next.value;
	}
	if (count == 3 && (take_byte(text, '.') || take_byte(text, ',')))
		date->fraction = take_digits(text);
	take_spaces(text);

	const bool evening = take_any(text, evenings, COUNT(evenings));

	if (evening || take_any(text, mornings, COUNT(mornings))) {
		if (parts[0] > 12)
			return false;
		parts[0] = parts[0] % 12 + 12 * evening;
	} else if (count == 1 && !may_be_basic) {
		return false;
	}
	if (parts[0] > 24 || parts[1] > 59 || parts[2] > 60 || !take_offset(text, &offset))
		return false;
	date->second = 3600 * parts[0] + 60 * parts[1] + parts[2] - offset;
	date->has_time = true;
	return true;
}

/* Sets the day and the month from two figures in an unknown order. */
static enum clue place_figures(struct date *date, int first, int second, enum sense sense,
			       bool dotted)
{
	const enum clue clue = first > MONTHS  ? ONLY_POINT_OR_DAY :
			       second > MONTHS ? ONLY_COMMA_OR_MONTH :
			       dotted	       ? LEANING :
			       first == second ? SAME_EITHER_WAY :
						 DOUBTFUL;
	const bool day_first = clue < LEANING ? clue == ONLY_POINT_OR_DAY : sense == POINT_OR_DAY;

	date->day = day_first ? first : second;
	date->month = day_first ? second : first;
	return clue;
}

static enum clue take_figures(struct span *text, struct date *date, enum sense sense)
{
	const struct figure a = take_figure(text);
	const unsigned char mark = text->at < text->end ? *text->at : 0;

	if (a.digits == 8 || (a.digits == 4 && text->at == text->end)) {
		const int figures = a.digits == 8 ? a.value : 10000 * a.value + 101;

		*date = (struct date){ figures / 10000, figures / 100 % 100, figures % 100 };
		return NO_CLUE;
	}
	if (mark != '-' && mark != '/' && mark != '.')
		return MISFIT;
	text->at++;

	const struct figure b = take_figure(text);

	if (!take_byte(text, mark)) {
		const struct figure year = is_small(a) ? b : a, month = is_small(a) ? a : b;

		*date = (struct date){ year.value, month.value, 1 };
		return year.digits == 4 && is_small(month) && mark != '.' ? NO_CLUE : MISFIT;
	}

	const struct figure c = take_figure(text);

	if (a.digits == 4 && is_small(b) && is_small(c)) {
		*date = (struct date){ a.value, b.value, c.value };
		return NO_CLUE;
	}
	/* 01.02.10 is a date, but 1.2.10 is a version. */
	if (!is_small(a) || !is_small(b) || (c.digits != 2 && c.digits != 4) ||
	    (mark == '.' && c.digits == 2 && a.digits + b.digits < 4))
		return MISFIT;
	date->year = year_of(c);
	return place_figures(date, a.value, b.value, sense, mark == '.');
}

static enum clue read_in_figures(struct span text, struct date *date, enum sense sense)
{
	const enum clue clue = take_figures(&text, date, sense);

	if (clue == MISFIT || text.at == text.end)
		return clue;

	const bool iso = take_word(&text, "t");

	take_byte(&text, ',');
	take_spaces(&text);
	take_word(&text, "at ");
	return take_time(&text, date, iso) && text.at == text.end ? clue : MISFIT;
}

/* Of two small figures the first is the day. One alone is a year in Jan-24 and in Jan '24. */
static bool take_day_or_year(struct span *text, struct date *date, unsigned char before)
{
	static const char *const ordinals[] = { "st", "nd", "rd", "th" };
	const struct figure figure = take_figure(text);
	const bool is_year = figure.digits == 4 || figure.value > 31 || date->day ||
			     (date->month && !date->year && text->at == text->end &&
			      (before == '-' || before == '\''));

	if (!is_year) {
		take_any(text, ordinals, COUNT(ordinals));
		date->day = figure.value;
		return is_small(figure) && figure.value;
	}
	if (date->year || (figure.digits != 2 && figure.digits != 4))
		return false;
	date->year = year_of(figure);
	return true;
}

/* The parts may come in any order, as in "Tue Dec 29 16:51:53 UTC 2026". A time may be alone. */
static bool read_in_words(struct span text, struct date *date)
{
	static const char *const fillers[] = { "of ", "at ", "de " };
	unsigned char before = 0;

	while (text.at < text.end) {
		struct span time = text;

		if (*text.at && strchr(",-/.:'", *text.at)) {
			before = *text.at++;
		} else if (at_digit(text)) {
			if (!date->has_time && take_time(&time, date, false))
				text = time;
			else if (!take_day_or_year(&text, date, before))
				return false;
		} else if (!take_space(&text) && !take_any(&text, fillers, COUNT(fillers))) {
			if (date->month || !(date->month = take_month(&text)))
				return false;
		}
	}
	if (!date->month && (date->day || date->year || !date->has_time || before))
		return false;
	date->month += !date->month;
	date->day += !date->day;
	return true;
}

/* Counts from a year before the year 0, so that no offset makes a second negative. Or is -1. */
static int64_t day_number(const struct date *date)
{
	static const int starts[MONTHS + 1] = { 0,   31,  59,  90,  120, 151, 181,
						212, 243, 273, 304, 334, 365 };
	const int year = date->year, month = date->month;
	const bool leap = year % 4 == 0 && (year % 100 || year % 400 == 0);

	if (month < 1 || month > MONTHS || date->day < 1 ||
	    date->day > starts[month] - starts[month - 1] + (month == 2 && leap))
		return -1;
	return 365 * (year + 1) + (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400 +
	       starts[month - 1] + (month > 2 && leap) + date->day;
}

enum clue date_read(struct bytes *key, struct span cell, enum sense sense)
{
	struct date date = { 0 };
	struct span month = cell;

	/* In some languages a month starts as an English weekday does. */
	if (at_letter(cell) && !take_month(&month) && take_weekday(&cell)) {
		take_byte(&cell, '.');
		take_byte(&cell, ',');
		take_spaces(&cell);
	}

	enum clue clue = at_digit(cell) ? read_in_figures(cell, &date, sense) : MISFIT;

	if (clue == MISFIT) {
		date = (struct date){ 0 };
		clue = read_in_words(cell, &date) ? NO_CLUE : MISFIT;
	}

	const int64_t day = clue == MISFIT ? -1 : day_number(&date);

	if (day < 0)
		return MISFIT;

	/* Ten thousand years have under 2^39 seconds, so the first byte is in range. */
	const uint64_t second = (uint64_t)(86400 * day + date.second);

	for (int shift = 35; shift >= 0; shift -= 7)
		bytes_put(key, 0x80 | (second >> shift & 0x7f));
	while (span_length(date.fraction) && date.fraction.end[-1] == '0')
		date.fraction.end--;
	bytes_add(key, date.fraction.at, span_length(date.fraction));
	bytes_put(key, 1);
	return clue;
}

enum clue month_read(struct bytes *key, struct span cell)
{
	const int month = take_month(&cell);

	if (!month)
		return MISFIT;
	bytes_put(key, VALUE_LEAST + (unsigned)month);
	return NO_CLUE;
}
