/* Decides whether each key is a position or a name, and gives it the letters that it inherits. */
#include "cli/keys.h"

#include "cli/bytes.h"
#include "cli/report.h"

/* Elsewhere a key that is no position is a mistake, as it is to sort. */
static bool may_be_name(const struct options *options, const char *text)
{
	if (options->header_given)
		return options->header_lines || options->comment;
	if (options->syntax || options->comment)
		return true;
	return !options->as_sort && *text &&
	       (!strchr("0123456789+-.,", *text) || strchr(text, ':'));
}

static void make_key(struct options *options, struct keydef *key, const char *text, bool typed)
{
	const char *problem = keydef_parse(key, text);
	char letters[sizeof KEY_LETTERS];

	if (!problem && key->flags & (DATE | TEXT) && !options->syntax)
		problem = "D and T may follow a position only with --csv or --tsv";
	if (problem && !may_be_name(options, text))
		die("-k %s: %s%s", text, problem,
		    *text > '9' ? "; a column has a name only with --header" : "");
	if (problem) {
		keydef_parse_name(key, text);
		options->format = TABLE;
	} else if (typed && key->last_field == LAST_FIELD) {
		key->text = text;
	}
	if (!key->flags)
		key->flags = options->flags;
	if (keydef_conflicts(key->flags, letters))
		die("the orders -%s exclude each other", letters);
}

void keys_make(struct options *options, const char *const *texts, size_t count)
{
	/* Without -k, letters other than r make the whole line a key. So does a table. */
	const bool implied =
		!count && (options->flags & ~(unsigned)REVERSE || options->format == TABLE);

	options->key_count = implied ? 1 : count;
	options->keys = resize(NULL, options->key_count, sizeof *options->keys);
	for (size_t i = 0; i < options->key_count; i++)
		make_key(options, &options->keys[i], implied ? "1" : texts[i], !implied);
}
