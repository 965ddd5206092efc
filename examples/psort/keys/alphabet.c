/* Asks the locale about each byte once. */
#include "keys/alphabet.h"

#include <ctype.h>
#include <langinfo.h>
#include <locale.h>

struct alphabet alphabet;

static int single_byte(const char *text, int otherwise)
{
	return text[0] && !text[1] ? (unsigned char)text[0] : otherwise;
}

static void rank_for_versions(void)
{
	unsigned char rank = 3;

	for (int letters = 1; letters >= 0; letters--)
		for (int byte = 0; byte < 256; byte++)
			if (is_letter((unsigned char)byte) == letters &&
			    !is_digit((unsigned char)byte))
				alphabet.version_rank[byte] = rank++;
	alphabet.version_rank['~'] = 1;
}

static const nl_item short_names[MONTHS] = {
	ABMON_1, ABMON_2, ABMON_3, ABMON_4,  ABMON_5,  ABMON_6,
	ABMON_7, ABMON_8, ABMON_9, ABMON_10, ABMON_11, ABMON_12
};
static const nl_item full_names[MONTHS] = { MON_1, MON_2, MON_3, MON_4,	 MON_5,	 MON_6,
					    MON_7, MON_8, MON_9, MON_10, MON_11, MON_12 };

static void name_months(char months[MONTHS][MONTH_MAX_BYTES], const nl_item items[MONTHS])
{
	for (size_t month = 0; month < MONTHS; month++) {
		const unsigned char *name = (const unsigned char *)nl_langinfo(items[month]);
		size_t length = 0;

		for (; *name && length + 1 < MONTH_MAX_BYTES; name++)
			if (!alphabet.blank[*name])
				months[month][length++] = (char)alphabet.upper[*name];
		months[month][length] = '\0';
	}
}

bool alphabet_start(bool from_environment)
{
	const bool found = setlocale(LC_ALL, from_environment ? "" : "C");
	const char *const collation = setlocale(LC_COLLATE, NULL);
	int blanks = 0;

	alphabet.collates = strcmp(collation, "C") != 0 && strcmp(collation, "POSIX") != 0;
	alphabet.from_environment = from_environment;
	alphabet.decimal_point = single_byte(localeconv()->decimal_point, '.');
	alphabet.thousands_separator = single_byte(localeconv()->thousands_sep, -1);
	for (int byte = 0; byte < 256; byte++) {
		alphabet.blank[byte] = isblank(byte) || byte == '\n';
		blanks += alphabet.blank[byte];
		alphabet.in_dictionary[byte] = isalnum(byte) || alphabet.blank[byte];
		alphabet.printable[byte] = isprint(byte);
		alphabet.upper[byte] = (unsigned char)toupper(byte);
	}
	alphabet.has_usual_blanks = blanks == 3;
	rank_for_versions();
	name_months(alphabet.months, short_names);
	name_months(alphabet.full_months, full_names);
	return found;
}
