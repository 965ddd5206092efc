/* Finds columns by their names. */
#include "tables/names.h"

#include "cli/report.h"
#include "keys/alphabet.h"

#include <inttypes.h>
#include <locale.h>
#include <wchar.h>
#include <wctype.h>

void names_add(struct names *names, struct span name)
{
	name.end -= name.at < name.end && name.end[-1] == '\r';
	name = trim_blanks(name);
	bytes_add(&names->text, name.at, (size_t)(span_find(name, '\0') - name.at));
	bytes_put(&names->text, '\0');
	names->count++;
}

/* Takes the next character, in lower case. A byte that starts none stands for itself. */
static wint_t next_folded(struct span *text)
{
	wchar_t wide = L'\0';
	const size_t used =
		mbrtowc(&wide, (const char *)text->at, span_length(*text), &(mbstate_t){ 0 });

	if (!used || used > span_length(*text))
		return (wint_t)alphabet.upper[*text->at++] << 21;
	text->at += used;
	return towlower((wint_t)wide);
}

/* The text is taken for UTF-8, whatever the locale. */
static bool same_but_for_case(struct span a, struct span b)
{
	static locale_t utf8; /* only one thread at a time starts an input */
	bool same = true;

	utf8 = utf8 ? utf8 : newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);

	const locale_t own = uselocale(utf8);

	while (same && a.at < a.end && b.at < b.end)
		same = next_folded(&a) == next_folded(&b);
	uselocale(own);
	return same && a.at == a.end && b.at == b.end;
}

static struct span span_of(const void *text, size_t length)
{
	return (struct span){ text, (const unsigned char *)text + length };
}

size_t names_find(const struct names *names, const struct keydef *key, size_t *column)
{
	const struct span wanted = span_of(key->name, key->name_length);
	size_t found = 0;

	for (int exact = 1; exact >= 0 && !found; exact--) {
		const char *name = (const char *)names->text.data;

		for (size_t i = 0; i < names->count; i++, name += strlen(name) + 1)
			if ((exact ? strlen(name) == key->name_length &&
					     strncmp(name, key->name, key->name_length) == 0 :
				     same_but_for_case(span_of(name, strlen(name)), wanted)) &&
			    !found++)
				*column = i;
	}
	return found;
}

bool names_equal(const struct names *a, const struct names *b)
{
	return a->count == b->count &&
	       (!a->count || same_but_for_case(span_of(a->text.data, a->text.used),
					       span_of(b->text.data, b->text.used)));
}

/* A position such as 2024 may be meant as a name. */
static void prefer_name(const struct options *options, const struct names *names,
			struct keydef *key, const char *file, uint64_t line)
{
	const struct keydef named = { .flags = options->flags,
				      .name = key->text,
				      .name_length = strlen(key->text) };
	size_t column;

	if (!names_find(names, &named, &column) || column == key->first_field)
		return;
	if (key->first_field < names->count)
		die("%s: line %" PRIu64 ": -k %s is a position, and the name of column %zu; write "
		    "'%s:' for the name, or both ends of the position",
		    file, line, key->text, column + 1, key->text);
	*key = named;
}

const struct keydef *names_lack(const struct options *options, const struct names *names)
{
	size_t column;

	for (const struct keydef *key = options->keys; key < options->keys + options->key_count;
	     key++)
		if (key->name && !names_find(names, key, &column))
			return key;
	return NULL;
}

static _Noreturn void refuse(const struct names *names, const struct keydef *key, const char *file,
			     uint64_t line)
{
	char list[200] = "";

	for (size_t i = 0; i + 1 < least(names->text.used, sizeof list); i++) {
		const unsigned char byte = names->text.data[i];

		list[i] = (char)(!byte ? ',' : byte < ' ' ? ' ' : byte);
	}
	die("%s: line %" PRIu64 ": the header has no column '%.*s', only: %s", file, line,
	    (int)key->name_length, key->name, list);
}

void names_resolve(const struct options *options, const struct names *names, const char *file,
		   uint64_t line)
{
	for (struct keydef *key = options->keys; key < options->keys + options->key_count; key++) {
		if (key->text)
			prefer_name(options, names, key, file, line);

		const size_t found = key->name ? names_find(names, key, &key->first_field) : 1;

		if (!found)
			refuse(names, key, file, line);
		if (found > 1)
			die("%s: line %" PRIu64 ": %zu columns are named '%.*s'; give -k a number",
			    file, line, found, (int)key->name_length, key->name);
		if (key->name)
			key->last_field = key->first_field;
	}
}
