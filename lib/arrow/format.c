/* Reads format strings. */
#include "arrow/format.h"

#include "os/error.h"

#include <errno.h>
#include <stdlib.h>

/* A name that ends in a colon has more after it, which does not change the order. */
/* clang-format off */
static const struct {
	const char *names;
	struct psi_format format;
} flat_types[] = {
	{ "n", { PSI_NO_VALUES, PSORT_UINT, 1 } },
	{ "b", { PSI_BITS, PSORT_UINT, 0 } },
	{ "c", { PSI_VALUES, PSORT_INT, 1 } },
	{ "s", { PSI_VALUES, PSORT_INT, 2 } },
	{ "i tdD tts ttm tiM", { PSI_VALUES, PSORT_INT, 4 } },
	{ "l tdm ttu ttn tDs tDm tDu tDn tss: tsm: tsu: tsn:", { PSI_VALUES, PSORT_INT, 8 } },
	{ "C", { PSI_VALUES, PSORT_UINT, 1 } },
	{ "S", { PSI_VALUES, PSORT_UINT, 2 } },
	{ "I", { PSI_VALUES, PSORT_UINT, 4 } },
	{ "L", { PSI_VALUES, PSORT_UINT, 8 } },
	{ "e", { PSI_VALUES, PSORT_FLOAT, 2 } },
	{ "f", { PSI_VALUES, PSORT_FLOAT, 4 } },
	{ "g", { PSI_VALUES, PSORT_FLOAT, 8 } },
	{ "u z", { PSI_OFFSETS, PSORT_SLICE, 4 } },
	{ "U Z", { PSI_OFFSETS, PSORT_SLICE, 8 } },
	{ "vu vz", { PSI_VIEWS, PSORT_SLICE, 16 } },
	{ "tiD", { PSI_VALUES, PSORT_INT, 8, { 4, 4 } } },
	{ "tin", { PSI_VALUES, PSORT_INT, 16, { 4, 4, 8 } } },
};

static const struct {
	const char *names;
	const char *in_words;
} nested_types[] = {
	{ "+l", "a list" }, { "+L", "a large list" }, { "+w:", "a fixed-size list" },
	{ "+vl", "a list view" }, { "+vL", "a large list view" }, { "+s", "a struct" },
	{ "+m", "a map" }, { "+ud:", "a dense union" }, { "+us:", "a sparse union" },
	{ "+r", "run-end encoded" },
};
/* clang-format on */

static bool is_among(const char *format, const char *names)
{
	for (size_t length; *names; names += length + (names[length] == ' ')) {
		length = strcspn(names, " ");
		if (!strncmp(format, names, length) &&
		    (!format[length] || names[length - 1] == ':'))
			return true;
	}
	return false;
}

/* Reads a number of at most 31 bits that follows a mark, or else sets *text to NULL. */
static long take_number(const char **text, char mark)
{
	const char *const start = *text && **text == mark ? *text + 1 : "";
	char *end;
	const long long number = strtoll(start, &end, 10);

	*text = end > start && number >= INT32_MIN && number <= INT32_MAX ? end : NULL;
	return *text ? (long)number : 0;
}

/*
 * "d:precision,scale" may go on with the bits. All values have that scale, so they order as
 * integers.
 */
static bool read_decimal(struct psi_format *format, const char *text)
{
	const long precision = take_number(&text, ':');

	take_number(&text, ',');

	const long bits = text && *text ? take_number(&text, ',') : 128;

	*format = (struct psi_format){ PSI_VALUES, PSORT_INT, (size_t)bits / 8 };
	return text && !*text && precision > 0 &&
	       (bits == 32 || bits == 64 || bits == 128 || bits == 256);
}

static bool read_fixed_binary(struct psi_format *format, const char *text)
{
	const long bytes = take_number(&text, ':');

	*format = bytes && bytes <= PSI_CELL_MAX_BYTES ?
			  (struct psi_format){ PSI_VALUES, PSORT_BYTES, (size_t)bytes } :
			  (struct psi_format){ PSI_LONG_VALUES, PSORT_SLICE, (size_t)bytes };
	return text && !*text && bytes >= 0;
}

int psi_schema_check(const struct ArrowSchema *schema, const char *what)
{
	if (!schema || !schema->release)
		return psi_fail(-EINVAL, "the schema of %s is %s", what,
				schema ? "released" : "NULL");
	if (!schema->format || !*schema->format)
		return psi_fail(-EINVAL, "the schema of %s has no format", what);
	if (schema->n_children < 0 || (schema->n_children && !schema->children))
		return psi_fail(-EINVAL, "the schema of %s lacks its children", what);
	return 0;
}

int psi_format_read(struct psi_format *format, const struct ArrowSchema *schema, const char *what)
{
	const char *const text = schema->format;
	bool is_right = !schema->n_children;
	size_t i = 0;

	for (size_t k = 0; k < PSI_COUNT(nested_types); k++)
		if (is_among(text, nested_types[k].names))
			return psi_fail(-ENOTSUP,
					"%s is %s (format '%.40s'), which cannot be a key", what,
					nested_types[k].in_words, text);
	while (i < PSI_COUNT(flat_types) && !is_among(text, flat_types[i].names))
		i++;
	if (i < PSI_COUNT(flat_types))
		*format = flat_types[i].format;
	else if (*text == 'd' || *text == 'w')
		is_right &= (*text == 'd' ? read_decimal : read_fixed_binary)(format, text + 1);
	else
		return psi_fail(-ENOTSUP, "%s has the unknown format '%.40s'", what, text);
	if (schema->dictionary && (text[1] || !strchr("csilCSIL", *text)))
		return psi_fail(-EINVAL,
				"%s has a dictionary, but its format '%.40s' is no integer", what,
				text);
	return is_right ? 0 :
			  psi_fail(-EINVAL, "%s has a malformed schema, of format '%.40s'", what,
				   text);
}
