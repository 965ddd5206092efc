/* Both record formats: their bytes, which never change, and decoders fed at every cut. */
#include "support/reference.h"
#include "support/test.h"

#include <errno.h>
#include <stdlib.h>

#define TEXT(literal)                        \
	{                                    \
		literal, sizeof(literal) - 1 \
	}
#define SLICE(literal) ((struct psort_slice)TEXT(literal))

static const struct psort_item golden_items[] = {
	{ 1, TEXT("Ada") },
	{ -2, TEXT("") },
	{ INT32_MAX, TEXT("a|b\0\n\r\4\20\377") },
	{ INT32_MIN, TEXT("twenty-seven bytes, no more") },
	{ 12345678, TEXT("Ada") },
};

/* clang-format off */
static const char golden_string[] =
	"1|Ada\n"
	"-2|\n"
	"2147483647|a|b\0\20J\20M\20D\20P\377\n"
	"-2147483648|twenty-seven bytes, no more\n"
	"12345678|Ada\n";

static const char golden_buffer[][32] = {
	"\x03" "\x01\x00\x00\x00" "Ada",
	"\x00" "\xfe\xff\xff\xff",
	"\x09" "\xff\xff\xff\x7f" "a|b\0\n\r\4\20\377",
	"\x1b" "\x00\x00\x00\x80" "twenty-seven bytes, no more",
	"\x03" "\x4e\x61\xbc\x00" "Ada",
};
/* clang-format on */

/* What a stream must decode to. */
struct outcome {
	const struct psort_item *items;
	size_t count;
	int error;
	const char *words;
	bool eot;
};

/* A NULL piece ends the stream. Each piece has memory of its own, which is gone by the next. */
static int feed(struct psort_decoder *decoder, const struct psort_slice *piece, size_t capacity,
		struct outcome *left)
{
	void *const copy = piece ? malloc(piece->length + !piece->length) : NULL;
	struct psort_slice input = { copy, piece ? piece->length : 0 };
	struct psort_item items[8];
	size_t count;
	int err;

	if (copy)
		memcpy(copy, piece->data, piece->length);
	do {
		err = psort_decode(decoder, piece ? &input : NULL, items, capacity, &count);
		assert_in_range(count, 0, left->count < capacity ? left->count : capacity);
		for (size_t i = 0; i < count; i++, left->items++, left->count--) {
			assert_int_equal(items[i].id, left->items->id);
			assert_int_equal(items[i].key.length, left->items->key.length);
			assert_memory_equal(items[i].key.data, left->items->key.data,
					    items[i].key.length);
		}
	} while (!err && input.length && !psort_decoder_met_eot(decoder));
	free(copy);
	return err;
}

/* The first piece has cut bytes, and each later one up to step. */
static void decode_cut(const struct psort_codec *codec, struct psort_slice stream, size_t cut,
		       size_t step, struct outcome left)
{
	struct psort_decoder *decoder;
	int err = 0;

	assert_ok(psort_decoder_new(&decoder, codec, 200));
	for (size_t at = 0, size = cut; at < stream.length && !err; at += size, size = step) {
		size = size < stream.length - at ? size : stream.length - at;
		err = feed(decoder, &(struct psort_slice){ (const char *)stream.data + at, size },
			   1 + cut % 8, &left);
	}
	/* A failure stays. */
	assert_fails(feed(decoder, NULL, 1, &left), left.error, left.words ? left.words : "");
	assert_true(!err || err == left.error);
	assert_int_equal(left.count, 0);
	assert_int_equal(psort_decoder_met_eot(decoder), left.eot);
	psort_decoder_free(decoder);
}

static void decode_every_cut(const struct psort_codec *codec, struct psort_slice stream,
			     struct outcome outcome)
{
	for (size_t cut = 0; cut <= stream.length; cut++)
		decode_cut(codec, stream, cut, SIZE_MAX, outcome);
	decode_cut(codec, stream, 1, 1, outcome);
}

/* Encodes through a buffer of each size that holds the longest record. */
static void encode_every_way(const struct psort_codec *codec, struct psort_slice expected)
{
	const size_t bound = psort_encode_bound(codec, PSORT_RECORD_KEY_MAX);

	for (size_t capacity = bound; capacity < bound + expected.length; capacity++) {
		char *const buffer = malloc(capacity);
		size_t at = 0;

		for (size_t i = 0, encoded, bytes; i < COUNT(golden_items);
		     i += encoded, at += bytes) {
			memset(buffer, '?', capacity);
			assert_ok(psort_encode(codec, golden_items + i, COUNT(golden_items) - i,
					       buffer, capacity, &encoded, &bytes));
			assert_in_range(bytes, 1, expected.length - at);
			assert_memory_equal(buffer, (const char *)expected.data + at, bytes);
		}
		assert_int_equal(at, expected.length);
		free(buffer);
	}
	decode_every_cut(codec, expected, (struct outcome){ golden_items, COUNT(golden_items) });
}

static void golden_bytes(void **state)
{
	struct psort_record record;

	(void)state;
	encode_every_way(psort_codec_find("string"), SLICE(golden_string));
	encode_every_way(psort_codec_find("buffer"),
			 (struct psort_slice){ golden_buffer, sizeof golden_buffer });
	for (size_t i = 0; i < COUNT(golden_items); i++) {
		const struct psort_item *const item = &golden_items[i];

		memset(&record, '?', sizeof record);
		assert_ok(psort_record_set(&record, item->id, item->key.data, item->key.length));
		assert_memory_equal(&record, golden_buffer[i], sizeof record);
		assert_int_equal(psort_record_id(&record), item->id);
	}
}

static void any_id_and_key_survive_the_string_codec(void **state)
{
	enum { ITEMS = 100 };
	static unsigned char keys[ITEMS][80], stream[ITEMS * 200];
	struct psort_item items[ITEMS];
	uint64_t seed = 1;
	size_t encoded, bytes;
	int64_t power = 1;

	(void)state;
	for (size_t i = 0; i < ITEMS; i++) {
		for (size_t at = 0; at < sizeof keys[i]; at++)
			keys[i][at] = (unsigned char)random_below(&seed, i % 3 ? 256 : 17);
		items[i] = (struct psort_item){ (int32_t)((i & 2 ? -1 : 1) *
							  (power - (int64_t)(i & 1))),
						{ keys[i], random_below(&seed, i % 4 ? 20 : 80) } };
		power = i % 4 < 3 ? power : power < 1000000000 ? 10 * power : 1;
	}
	assert_ok(psort_encode(psort_codec_string(), items, ITEMS, stream, sizeof stream, &encoded,
			       &bytes));
	assert_int_equal(encoded, ITEMS);
	decode_every_cut(psort_codec_string(), (struct psort_slice){ stream, bytes },
			 (struct outcome){ items, ITEMS });
}

static void text_is_read_as_editors_save_it(void **state)
{
	static const struct psort_item items[] = { { 7, TEXT(" first key ") },
						   { 0, TEXT("second") } };
	static const struct psort_slice streams[] = {
		TEXT("7| first key \n0|second"),
		TEXT("7| first key \r\n0|second\r\n"),
		TEXT("\357\273\2777| first key \n0|second\n"),
		TEXT("\n\r\n7| first key \n\n\r\n0|second\n\n"),
		TEXT("  \n7| first key \n \t\r\n0|second\n  "),
		TEXT("7| first key \n0|second\n \4"),
		TEXT("0000000000007| first key \n-0|second\n"),
		TEXT("7| first key \n0|second\4"),
		TEXT("7| first key \r\n0|second\r\n\4"),
	};

	(void)state;
	for (size_t i = 0; i < COUNT(streams); i++)
		decode_every_cut(psort_codec_string(), streams[i],
				 (struct outcome){ items, 2,
						   .eot = memchr(streams[i].data, PSORT_EOT,
								 streams[i].length) });
	decode_every_cut(psort_codec_string(), SLICE("\357\273\277"), (struct outcome){ 0 });
	decode_every_cut(psort_codec_string(), SLICE("\0041|unread\n"),
			 (struct outcome){ .eot = true });
}

static void bad_text_is_refused_by_line(void **state)
{
	static const struct {
		struct psort_slice stream;
		size_t good;
		const char *words;
	} cases[] = {
		{ TEXT("id|name\n1|Ada\n"), 0, "line 1: it does not start with a decimal id" },
		{ TEXT("\377\3761\0|\0A\0"), 0, "line 1: this looks like UTF-16" },
		{ TEXT("1\0|\0A\0"), 0, "line 1: this looks like UTF-16" },
		{ TEXT("\357\2731|Ada\n"), 0, "line 1" },
		{ TEXT("1|Ada\r2|Bob\r"), 0, "line 1: a CR is not followed by LF" },
		{ TEXT("1|Ada\n\n2147483648|Bob\n3|Cy\n"), 1, "line 3: the id is outside int32" },
		{ TEXT("1|Ada\n-2147483649|Bob\n"), 1, "line 2: the id is outside int32" },
		{ TEXT("1|Ada\n99999999999999999999999|\n"), 1, "line 2: the id is outside int32" },
		{ TEXT("1|Ada\n2\n3|Cy and more\n"), 1, "line 2: '|' is missing" },
		{ TEXT("1|Ada\n \n 3|Cy\n"), 1, "line 3: it does not start with a decimal id" },
		{ TEXT("1|Ada\n2"), 1, "line 2: '|' is missing" },
		{ TEXT("1|Ada\n2,Bob and more\n"), 1, "line 2: the id is not followed by '|'" },
		{ TEXT("1|Ada\n|Bob and more\n"), 1, "line 2: the id is missing" },
		{ TEXT("1|Ada\n-|Bob\n"), 1, "line 2" },
		{ TEXT("1|Ada\n\357\273\2772|Bob\n"), 1, "line 2" },
		{ TEXT("1|Ada\n2|B\20ob\n"), 1, "line 2: DLE" },
		{ TEXT("1|Ada\n2|Bob\20"), 1, "line 2: DLE" },
		{ TEXT("1|Ada\n2|Bob\r"), 1, "line 2: a CR" },
		{ TEXT("1|Ada\n\r2|Bob\n"), 1, "line 2: a CR" },
	};
	char long_line[260] = "1|Ada\n2|";

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++)
		decode_every_cut(
			psort_codec_string(), cases[i].stream,
			(struct outcome){ golden_items, cases[i].good, -EBADMSG, cases[i].words });
	memset(long_line + 8, 'x', 201);
	memset(long_line + 209, '\n', sizeof long_line - 209);
	decode_every_cut(psort_codec_string(), (struct psort_slice){ long_line, sizeof long_line },
			 (struct outcome){ golden_items, 1, -EMSGSIZE,
					   "line 2: the key is longer than 200" });
}

static void buffer_records_are_checked_but_not_their_padding(void **state)
{
	char stream[3][32];

	(void)state;
	memcpy(stream, golden_buffer, sizeof stream);
	memset(stream[0] + 8, '?', 24);
	decode_every_cut(
		psort_codec_buffer(), (struct psort_slice){ stream, 70 },
		(struct outcome){ golden_items, 2, -EBADMSG, "record 3: cut off after 6" });
	stream[1][0] = 28;
	decode_every_cut(
		psort_codec_buffer(), (struct psort_slice){ stream, sizeof stream },
		(struct outcome){ golden_items, 1, -EBADMSG, "record 2: its key length is 28" });
}

static void what_does_not_fit_is_refused(void **state)
{
	const struct psort_item items[] = { golden_items[0],
					    { 2, TEXT("twenty-eight bytes, one more") } };
	struct psort_record records[2];
	struct psort_decoder *decoder;
	size_t encoded, bytes;

	(void)state;
	assert_fails(psort_encode(psort_codec_buffer(), items, 2, records, sizeof records, &encoded,
				  &bytes),
		     -EMSGSIZE, "item 1: id ");
	assert_non_null(strstr(psort_last_error(), "use the string codec"));
	assert_int_equal(encoded, 1);
	assert_fails(psort_record_set(records, 2, items[1].key.data, 28), -EMSGSIZE,
		     "id 2 has a key of 28 bytes");
	assert_memory_equal(records, golden_buffer[0], sizeof *records);
	assert_fails(psort_encode(psort_codec_buffer(), items, 1, records, 31, &encoded, &bytes),
		     -ENOBUFS, "31 bytes");
	assert_fails(psort_encode(psort_codec_string(), items, 1, records, 5, &encoded, &bytes),
		     -ENOBUFS, "5 bytes");
	assert_null(psort_codec_find("json"));
	assert_fails(psort_encode(NULL, items, 1, records, 32, &encoded, &bytes), -EINVAL, "NULL");
	assert_fails(psort_decoder_new(&decoder, NULL, 1), -EINVAL, "NULL");
	assert_fails(psort_decode(NULL, NULL, NULL, 0, NULL), -EINVAL, "NULL");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(golden_bytes),
		cmocka_unit_test(any_id_and_key_survive_the_string_codec),
		cmocka_unit_test(text_is_read_as_editors_save_it),
		cmocka_unit_test(bad_text_is_refused_by_line),
		cmocka_unit_test(buffer_records_are_checked_but_not_their_padding),
		cmocka_unit_test(what_does_not_fit_is_refused),
	};

	return RUN_TESTS(tests);
}
