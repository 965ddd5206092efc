/* Tries each usual separator on a table's first records. */
#include "tables/separator.h"

#include "cli/report.h"

#include <stdio.h>
#include <stdlib.h>

unsigned char line_end_of(const struct options *options, struct span text)
{
	const bool has_lf = span_find(text, '\n') < text.end;
	bool quoted = false;

	for (; options->terminator && text.at < text.end; text.at++) {
		quoted ^= has_lf && *text.at == '"';
		if (*text.at == '\n' && (!quoted || span_find(text, '\r') == text.end))
			break;
		if (*text.at != '\r' || quoted)
			continue;
		while (text.at < text.end && *text.at == '\r')
			text.at++;
		return text.at < text.end && *text.at == '\n' ? '\n' : '\r';
	}
	return options->terminator;
}

const char *separator_name(int separator, char room[static 8])
{
	if (separator == BLANKS || separator == '\t')
		return separator == BLANKS ? "blanks" : "a tab";
	snprintf(room, 8, separator < ' ' ? "\\%03o" : "'%c'", separator);
	return room;
}

static struct dialect dialect_of(const struct options *options, int separator,
				 unsigned char line_end)
{
	const bool strict = separator != '\t' && (options->syntax == CSV || options->separator < 0);

	if (options->syntax == TSV || separator == BLANKS)
		return (struct dialect){ separator, NO_QUOTES, line_end };
	return (struct dialect){ separator, strict ? QUOTES : QUOTES_IF_NEEDED, line_end };
}

static bool is_better(const struct top *a, const struct top *b, const struct top *earlier)
{
	if (a->lacks_names != b->lacks_names)
		return b->lacks_names;
	if (a->fit != b->fit)
		return a->fit > b->fit;
	if (earlier)
		return a->dialect.separator == earlier->dialect.separator;
	return a->header == HEADER_BY_CELLS && b->header != HEADER_BY_CELLS;
}

static void refuse_rival(const struct top *best, const struct top *rival, const char *file)
{
	const bool under_title = best->fit == CUTS_ALL_LATER || best->fit == CUTS_MOST_LATER;
	char first[8], second[8];

	if (rival->lacks_names || rival->fit <= ONE_COLUMN ||
	    (under_title ? rival->fit != CUTS_FIRST && rival->fit != CUTS_MOST :
			   is_better(best, rival, NULL)))
		return;
	die("%s: line 1: both %s and %s could separate the cells; choose with -t%s", file,
	    separator_name(best->dialect.separator, first),
	    separator_name(rival->dialect.separator, second),
	    under_title ? ", or if that is a title, count it in --header=N" : "");
}

static const int usual[] = { ',', ';', '\t', '|' };

/* A record ends at the latest place where any separator would have it end. */
const unsigned char *title_skip(const struct options *options, struct opening *opening,
				struct span text, unsigned char line_end)
{
	const int stated = options->separator >= 0 ? options->separator : opening->separator;
	const size_t count = stated >= 0 ? 1 : COUNT(usual);
	const unsigned char *whole = text.end;
	struct dialect dialects[COUNT(usual)];
	struct record record = { 0 };

	for (size_t i = 0; i < count; i++) {
		dialects[i] = dialect_of(options, stated >= 0 ? stated : usual[i], line_end);

		const unsigned char *const end = records_end(text, &dialects[i]);

		whole = end < whole ? end : whole;
	}
	for (text.end = whole; opening->title_records && text.at < whole;
	     opening->title_records--) {
		const unsigned char *end = span_find(text, line_end) + 1;
		const bool has_quote = span_find((struct span){ text.at, end }, '"') < end;

		for (size_t i = 0; has_quote && i < count; i++) {
			struct span rest = text;

			if (record_read(&record, &rest, &dialects[i]) && rest.at > end)
				end = rest.at;
		}
		text.at = end;
	}
	record_free(&record);
	return text.at;
}

void top_choose(const struct options *options, struct top *top, const struct opening *opening,
		struct span text, unsigned char line_end, const struct top *earlier,
		const char *file)
{
	const int stated = options->separator >= 0 ? options->separator : opening->separator;
	const struct names *const known = earlier && earlier->header ? &earlier->names : NULL;
	const size_t count = stated >= 0 ? 1 : COUNT(usual);
	struct top tops[COUNT(usual) + 1] = { 0 }, *best = tops;

	for (size_t i = 0; i < count; i++) {
		const struct dialect dialect =
			dialect_of(options, stated >= 0 ? stated : usual[i], line_end);

		top_find(options, &tops[i], opening, text, &dialect, known);
		best = is_better(&tops[i], best, earlier) ? &tops[i] : best;
	}
	if (best->lacks_names && stated < 0 && !options->syntax) {
		const struct dialect dialect = dialect_of(options, BLANKS, line_end);

		top_find(options, &tops[count], opening, text, &dialect, known);
		best = !tops[count].lacks_names || best->fit <= ONE_COLUMN ? &tops[count] : best;
	}
	for (size_t i = 0; i < count && !earlier && !best->lacks_names; i++)
		if (&tops[i] != best)
			refuse_rival(best, &tops[i], file);
	*top = *best;
	for (size_t i = 0; i < COUNT(tops); i++)
		if (&tops[i] != best)
			free(tops[i].names.text.data);
}
