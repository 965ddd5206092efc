/*
 * Neighbouring keys make one computed key, whose bytes keys/encode.h gives. Text that collates is a
 * key of its own, which the library collates. The last resort is the line itself.
 */
#include "formats/line_order.h"

#include "formats/format.h"
#include "keys/encode.h"
#include "keys/fields.h"

/*
 * Under a limit of so few, most lines are dropped by their first key, and a copy would be wasted.
 */
enum { FEW_ROWS = 1 << 14 };

struct key_group {
	struct psort_computed how;
	const struct keydef *first, *end;
	int separator;
	size_t short_room; /* that its keys need for the short way */
	bool adds_line;	   /* as the last resort */
};

static ptrdiff_t write_any_keys(void *key, size_t room, struct span line,
				const struct key_group *group)
{
	const struct fields fields = fields_of(line, group->separator);
	struct bytes bytes = bytes_in(key, room);

	for (const struct keydef *own = group->first; own < group->end; own++)
		encode(&bytes, key_in(&fields, own), own->flags);

	const size_t used = (size_t)bytes_return(&bytes, key, room);
	const size_t added = group->adds_line ? span_length(line) : 0;

	/* A line that does not fit is only counted, since it may be long. */
	if (used + added <= room)
		copy_bytes((unsigned char *)key + used, line.at, added);
	return (ptrdiff_t)(used + added);
}

/* Tries the short way first. With has_fields, some key is less than the whole line. */
ALWAYS_INLINE ptrdiff_t write_short_keys(unsigned char *key, size_t room, struct span line,
					 const struct key_group *group, bool has_fields)
{
	const struct fields fields =
		has_fields ? fields_of(line, group->separator) : (struct fields){ line };
	const struct keydef *const end = group->end;
	unsigned char *to = key;

	if (room < group->short_room + span_length(line))
		return write_any_keys(key, room, line, group);
	for (const struct keydef *own = group->first; own < end; own++) {
		to = encode_short(to, has_fields ? key_in(&fields, own) : line, line.end,
				  own->flags);
		if (!to)
			return write_any_keys(key, room, line, group);
	}
	if (group->adds_line) {
		copy_bytes(to, line.at, span_length(line));
		to += span_length(line);
	}
	return to - key;
}

static ptrdiff_t write_keys(void *key, size_t room, const void *row, void *context)
{
	return write_short_keys(key, room, line_of(row), context, false);
}

static ptrdiff_t write_fields(void *key, size_t room, const void *row, void *context)
{
	return write_short_keys(key, room, line_of(row), context, true);
}

static ptrdiff_t write_text(void *key, size_t room, const void *row, void *context)
{
	const struct key_group *const group = context;
	struct bytes bytes = bytes_in(key, room);

	add_filtered(&bytes, key_in_line(line_of(row), group->first, group->separator),
		     group->first->flags);
	return bytes_return(&bytes, key, room);
}

static bool is_whole_line(const struct keydef *key)
{
	return !key->first_field && !key->skipped && key->last_field == LAST_FIELD &&
	       !(key->flags & SKIP_BLANKS);
}

void order_lines(struct parser *parser, struct psort_order *order)
{
	const struct options *const options = parser->options;
	struct key_group *const groups = resize(NULL, options->key_count, sizeof *groups);
	struct psort_key *const keys = resize(NULL, options->key_count + 1, sizeof *keys);
	const unsigned collate = alphabet.collates ? PSORT_COLLATE : 0;
	size_t count = 0;

	parser->key_contexts = groups;
	parser->keys = keys;
	for (const struct keydef *key = options->keys; key < options->keys + options->key_count;
	     key++) {
		const bool collated = is_collated(key->flags);

		if (!count || collated || is_collated(key[-1].flags)) {
			groups[count] = (struct key_group){ { collated ? write_text : write_keys,
							      &groups[count] },
							    key,
							    key,
							    options->separator };
			keys[count] = psort_computed_key(
				&groups[count].how,
				collated ? collate | (key->flags & REVERSE ? PSORT_DESCENDING : 0) :
					   0);
			count++;
		}
		groups[count - 1].end++;
		groups[count - 1].short_room += SHORT_ROOM_BYTES;
		if (!collated && !is_whole_line(key))
			groups[count - 1].how.write = write_fields;
	}
	if (count && !options->stable && !collate && !(options->flags & REVERSE) &&
	    options->limit > FEW_ROWS)
		groups[count - 1].adds_line = true;
	else if (!count || !options->stable)
		keys[count++] = (struct psort_key){
			PSORT_SLICE, collate | (options->flags & REVERSE ? PSORT_DESCENDING : 0), 0,
			sizeof(struct psort_slice)
		};
	*order = (struct psort_order){ sizeof(struct psort_slice), keys, count };
}
