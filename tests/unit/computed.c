/*
 * Computed, natural and collated keys in every call. Random orders are checked against a comparator
 * that is written here from the manual, and that the reference sort then uses.
 *
 * Usage: unit-computed [LOCALE]..., by default those of a few that are installed.
 */
#include "order/computed.h"
#include "support/reference.h"
#include "support/test.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>

enum { KEYS_MAX = 3, LONG_BYTES = 3000, TEXT_MAX_BYTES = LONG_BYTES + 400 };

/* The slice comes first, so that a row of that alone is a small one. */
struct row {
	struct psort_slice slice;
	const char *string;
	char array[20];
	unsigned char bytes[3];
	int16_t number;
	struct psort_record record;
	char ballast[600];
};

static const char *const usual_locales[] = { "C",	    "C.UTF-8",	   "en_US.UTF-8",
					     "cs_CZ.UTF-8", "da_DK.UTF-8", "de_DE.UTF-8" };
static const char *const *locales = usual_locales;
static size_t locale_count = COUNT(usual_locales);

/* ---- The reference ---- */

static bool is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

static int byte_at(const char *text, size_t at, unsigned flags)
{
	const bool folds = flags & PSORT_FOLD_CASE && text[at] >= 'A' && text[at] <= 'Z';

	return (unsigned char)text[at] + (folds ? 'a' - 'A' : 0);
}

/* Both texts are followed by a NUL. */
static int compare_bytes(const char *a, size_t m, const char *b, size_t n, unsigned flags)
{
	size_t i = 0, j = 0;

	while (i < m && j < n) {
		if (flags & PSORT_NATURAL && is_digit(a[i]) && is_digit(b[j])) {
			i += strspn(a + i, "0");
			j += strspn(b + j, "0");

			const size_t x = strspn(a + i, "0123456789"),
				     y = strspn(b + j, "0123456789");
			const int sign = x == y ? memcmp(a + i, b + j, x) : x < y ? -1 : 1;

			if (sign)
				return sign;
			i += x;
			j += y;
		} else if (byte_at(a, i++, flags) != byte_at(b, j++, flags)) {
			return byte_at(a, i - 1, flags) - byte_at(b, j - 1, flags);
		}
	}
	return (i < m) - (j < n);
}

static int compare_parts(const char *a, size_t m, const char *b, size_t n)
{
	const size_t i = strlen(a), j = strlen(b);
	const int sign = strcoll(a, b);

	if (sign || i == m || j == n)
		return sign ? sign : (i < m) - (j < n);
	return compare_parts(a + i + 1, m - i - 1, b + j + 1, n - j - 1);
}

struct trial {
	struct psort_key keys[KEYS_MAX];
	struct psort_computed how;
	struct psort_order order;
	struct psort_order reference;
	bool by_strxfrm; /* the reference collates as psort_key_bytes does */
	size_t count;
	struct row *structs;
	char *texts;
	unsigned char *rows;
	atomic_size_t calls;
};

static const struct row *struct_of(const struct trial *trial, const void *row)
{
	return trial->order.flags & PSORT_ROWS_ARE_POINTERS ? *(const void *const *)row : row;
}

/* The slice, backwards. */
static ptrdiff_t write_backwards(void *key, size_t room, const void *row, void *context)
{
	struct trial *const trial = context;
	const struct psort_slice slice = *(const struct psort_slice *)struct_of(trial, row);

	trial->calls++;
	if (slice.length > room)
		memset(key, '?', room);
	for (size_t i = 0; slice.length <= room && i < slice.length; i++)
		((char *)key)[i] = ((const char *)slice.data)[slice.length - 1 - i];
	return (ptrdiff_t)slice.length;
}

/* Returns the length, or SIZE_MAX for a null. */
static size_t text_of(char *text, const struct psort_key *key, const struct row *row)
{
	struct psort_slice slice = *(const struct psort_slice *)row;

	if (key->type == PSORT_CHAR_POINTER && !row->string)
		return SIZE_MAX;
	if (key->type == PSORT_CHAR_POINTER)
		slice = (struct psort_slice){ row->string, strlen(row->string) };
	else if (key->type == PSORT_CHAR_ARRAY)
		slice = (struct psort_slice){ row->array, strnlen(row->array, sizeof row->array) };
	else if (key->type == PSORT_BYTES)
		slice = (struct psort_slice){ row->bytes, sizeof row->bytes };
	else if (key->type == PSORT_RECORD)
		slice = (struct psort_slice){ row->record.key, row->record.length };
	for (size_t i = 0; i < slice.length; i++)
		text[i] = ((const char *)slice
				   .data)[key->type == PSORT_COMPUTED ? slice.length - 1 - i : i];
	text[slice.length] = 0;
	return slice.length;
}

static int compare_transformed(const char *a, size_t m, const char *b, size_t n)
{
	static char x[32 * TEXT_MAX_BYTES], y[32 * TEXT_MAX_BYTES];
	const size_t i = strlen(a), j = strlen(b);

	assert_true(strxfrm(x, a, sizeof x) < sizeof x && strxfrm(y, b, sizeof y) < sizeof y);

	const int sign = strcmp(x, y);

	if (sign || i == m || j == n)
		return sign ? sign : (i < m) - (j < n);
	return compare_transformed(a + i + 1, m - i - 1, b + j + 1, n - j - 1);
}

static int compare_key(const struct trial *trial, const struct psort_key *key, const struct row *a,
		       const struct row *b)
{
	const int direction = key->flags & PSORT_DESCENDING ? -1 : 1;
	char x[TEXT_MAX_BYTES], y[TEXT_MAX_BYTES];

	if (key->type == PSORT_INT)
		return direction * (a->number - b->number);

	const size_t m = text_of(x, key, a), n = text_of(y, key, b);

	if (m == SIZE_MAX || n == SIZE_MAX)
		return ((m == SIZE_MAX) - (n == SIZE_MAX)) *
		       (key->flags & PSORT_NULLS_FIRST ? -1 : 1);
	if (!(key->flags & PSORT_COLLATE))
		return direction * compare_bytes(x, m, y, n, key->flags);
	return direction * (trial->by_strxfrm ? compare_transformed : compare_parts)(x, m, y, n);
}

static int by_length(const void *a, const void *b, void *trial)
{
	const struct psort_slice *const x = (const void *)struct_of(trial, a);
	const struct psort_slice *const y = (const void *)struct_of(trial, b);

	return x->length % 3 > y->length % 3;
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct trial *const trial = context;

	for (size_t k = 0; k < trial->order.key_count; k++) {
		const int sign = compare_key(trial, &trial->keys[k], struct_of(trial, a),
					     struct_of(trial, b));

		if (sign)
			return sign;
	}
	return trial->order.compare ? by_length(a, b, context) - by_length(b, a, context) : 0;
}

/* ---- Random trials ---- */

/* Texts are made of few pieces, so that many tie or nearly do. Returns the length. */
static size_t draw_text(uint64_t *state, char *text, bool may_be_long)
{
	static const char *const pieces[] = {
		"a", "A",	 "b",	 "c",	     "h",	  "ch",		 "aa", "z",
		"1", "0",	 "00",	 "2",	     "10",	  "9",		 " ",  "-",
		"/", ":",	 "'",	 "\x01",     "é",	  "E",		 "ß",  "Å",
		"",  "\xcc\x81", "\xff", "12345678", "987654321", "/usr/share/",
	};
	size_t length = 0;

	if (may_be_long && !random_below(state, 40)) {
		const bool digits = random_below(state, 2);

		length = digits ? 250 + random_below(state, 10) : LONG_BYTES;
		memset(text, digits ? '7' : 'x', length);
	}
	for (size_t left = random_below(state, 5); left; left--) {
		const char *const piece = pieces[random_below(state, COUNT(pieces))];
		const size_t bytes = *piece ? strlen(piece) : 1;

		memcpy(text + length, piece, bytes);
		length += bytes;
	}
	text[length] = 0;
	return length;
}

static struct psort_key draw_key(uint64_t *state, struct trial *trial, bool small, bool made)
{
	static const unsigned styles[] = {
		PSORT_NATURAL,	PSORT_NATURAL | PSORT_FOLD_CASE, PSORT_COLLATE, PSORT_COLLATE, 0,
		PSORT_FOLD_CASE
	};
	const struct psort_key keys[] = {
		psort_computed_key(&trial->how, 0), PSORT_KEY(struct row, slice, 0),
		PSORT_KEY(struct row, string, 0),   PSORT_KEY(struct row, array, 0),
		PSORT_KEY(struct row, bytes, 0),    PSORT_KEY(struct row, record, 0),
		PSORT_KEY(struct row, number, 0),
	};
	struct psort_key key = keys[random_below(state, small ? 2 : COUNT(keys) - made)];

	if (key.type != PSORT_INT)
		key.flags = styles[random_below(state, made && key.type != PSORT_COMPUTED ? 4 : 6)];
	if (!random_below(state, 3))
		key.flags |= PSORT_DESCENDING;
	if (key.type == PSORT_CHAR_POINTER && random_below(state, 2))
		key.flags |= PSORT_NULLS_FIRST;
	return key;
}

static void draw_rows(uint64_t *state, struct trial *trial)
{
	const size_t size = trial->order.row_size;
	const bool may_be_long = trial->count < 1000;
	char *text = trial->texts =
		allocate(trial->count + 1, may_be_long ? 2 * TEXT_MAX_BYTES : 128);

	trial->structs = allocate(trial->count + 1, sizeof *trial->structs);
	trial->rows = allocate(trial->count + 1, size);
	for (size_t i = 0; i < trial->count; i++) {
		struct row *const row = &trial->structs[i];
		const size_t length = draw_text(state, text, may_be_long);
		char other[64] = { 0 };

		row->slice = (struct psort_slice){ length ? text : NULL, length };
		text += length;
		row->string = random_below(state, 10) ? text : NULL;
		text += draw_text(state, text, may_be_long) + 1;
		assert_ok(psort_record_set(
			&row->record, (int32_t)i, other,
			psi_min(draw_text(state, other, false), PSORT_RECORD_KEY_MAX)));
		memcpy(row->array, other, sizeof row->array);
		memcpy(row->bytes, other + 1, sizeof row->bytes);
		row->number = (int16_t)((int)random_below(state, 5) - 2);
		memcpy(trial->rows + i * size,
		       trial->order.flags & PSORT_ROWS_ARE_POINTERS ? (const void *)&row : row,
		       size);
	}
}

static void draw_trial(struct trial *trial, uint64_t seed)
{
	static const size_t counts[] = { 3, 30, 30, 300, 300, 300, 3000, 3000 };
	static const size_t sizes[] = { sizeof(void *), sizeof(struct psort_slice),
					offsetof(struct row, ballast) / 8 * 8 + 8,
					sizeof(struct row) };
	uint64_t state = seed;
	const size_t shape = random_below(&state, COUNT(sizes));
	const size_t key_count = 1 + random_below(&state, KEYS_MAX);
	const size_t made = random_below(&state, key_count);

	while (!setlocale(LC_COLLATE, locales[random_below(&state, locale_count)]))
		assert_ptr_equal(locales, usual_locales);
	*trial = (struct trial){
		.how = { write_backwards, trial },
		.order = { sizes[shape], trial->keys, key_count,
			   random_below(&state, 4) ? NULL : by_length, trial,
			   shape ? 0 : PSORT_ROWS_ARE_POINTERS },
		.reference = { sizes[shape], .compare = compare_rows, .context = trial },
		.count = seed % 32 == 31 ? 20000 : counts[random_below(&state, COUNT(counts))],
	};
	trial->count += random_below(&state, trial->count) - (trial->count == 3 ? 2U : 0U);
	for (size_t k = 0; k < key_count; k++)
		trial->keys[k] = draw_key(&state, trial, shape == 1, k == made);
	draw_rows(&state, trial);
}

static void free_trial(struct trial *trial)
{
	free(trial->rows);
	free(trial->structs);
	free(trial->texts);
}

/* Calls check with each of so many trials, a copy of its rows, and those rows in order. */
static void run_trials(uint64_t first_seed, size_t count,
		       void (*check)(struct trial *, unsigned char *, const unsigned char *))
{
	for (uint64_t seed = first_seed; seed < first_seed + cases(count); seed++) {
		struct trial trial;

		draw_trial(&trial, seed);

		unsigned char *const rows =
			copy_rows(trial.rows, trial.count, trial.order.row_size);
		unsigned char *const sorted = reference_sort(rows, trial.count, &trial.reference);

		check(&trial, rows, sorted);
		assert_true(is_permutation(rows, sorted, trial.count, trial.order.row_size));
		free(sorted);
		free(rows);
		free_trial(&trial);
	}
}

static void assert_rows(const struct trial *trial, const void *rows, const void *wanted,
			size_t count)
{
	if (memcmp(rows, wanted, count * trial->order.row_size) != 0)
		fail_msg("wrong order of %zu rows of %zu bytes in %s; key 0 of %zu: type %d, flags "
			 "%#x",
			 trial->count, trial->order.row_size, setlocale(LC_COLLATE, NULL),
			 trial->order.key_count, trial->keys->type, trial->keys->flags);
}

static void check_sort(struct trial *trial, unsigned char *rows, const unsigned char *sorted)
{
	if (trial->count % 4 == 0)
		trial->order.flags |= PSORT_ONE_THREAD;
	assert_ok(psort_sort(rows, trial->count, &trial->order));
	assert_rows(trial, rows, sorted, trial->count);
}

static void sorts_match_the_reference(void **state)
{
	(void)state;
	run_trials(0, 240, check_sort);
}

static void check_ranks(struct trial *trial, unsigned char *rows, const unsigned char *sorted)
{
	const size_t count = trial->count, size = trial->order.row_size, rank = count / 7;
	size_t *const wanted = reference_argsort(rows, count, &trial->reference);
	size_t *const indices = allocate(count, sizeof *indices), bounds[4];

	assert_ok(psort_partial_argsort(rows, count, &trial->order, rank, indices));
	assert_memory_equal(indices, wanted, rank * sizeof *indices);
	assert_int_equal(indices[rank], 0);
	assert_ok(psort_argsort(rows, count, &trial->order, indices));
	assert_memory_equal(indices, wanted, count * sizeof *indices);
	assert_rows(trial, rows, trial->rows, count);

	assert_ok(psort_partial_sort(rows, count, &trial->order, rank));
	assert_rows(trial, rows, sorted, rank);
	assert_true(is_permutation(rows, sorted, count, size));

	assert_ok(
		psort_select(memcpy(rows, trial->rows, count * size), count, &trial->order, rank));
	assert_rows(trial, rows + rank * size, sorted + rank * size, 1);
	assert_true(is_permutation(rows, sorted, rank, size));

	assert_ok(psort_split(memcpy(rows, trial->rows, count * size), count, &trial->order, 3,
			      bounds));
	for (size_t i = 0; i < 3; i++)
		assert_ok(psort_sort(rows + bounds[i] * size, bounds[i + 1] - bounds[i],
				     &trial->order));
	assert_rows(trial, rows, sorted, count);
	free(indices);
	free(wanted);
}

static void calls_with_ranks_match(void **state)
{
	(void)state;
	run_trials(1000, 48, check_ranks);
}

static void check_merge_and_unique(struct trial *trial, unsigned char *rows,
				   const unsigned char *sorted)
{
	const size_t count = trial->count, size = trial->order.row_size, cut = count / 3;
	void *const first = reference_sort(rows, cut, &trial->reference);
	void *const second = reference_sort(rows + cut * size, count - cut, &trial->reference);
	const struct psort_run runs[] = { { first, cut }, { NULL, 0 }, { second, count - cut } };
	size_t kept = count, seen = 0;

	assert_ok(psort_merge(memset(rows, 0, count * size), runs, COUNT(runs), &trial->order));
	assert_rows(trial, rows, sorted, count);
	assert_ok(psort_unique(rows, &kept, &trial->order));
	for (size_t i = 0; i < count; i++)
		if (!i || compare_rows(sorted + (i - 1) * size, sorted + i * size, trial))
			assert_rows(trial, rows + seen++ * size, sorted + i * size, 1);
	assert_int_equal(kept, seen);
	free(second);
	free(first);
}

static void merge_and_unique_match(void **state)
{
	(void)state;
	run_trials(2000, 48, check_merge_and_unique);
}

static int sign_of(int value)
{
	return (value > 0) - (value < 0);
}

/* Asks for the length first, and checks that nothing is written past the room. */
static struct psort_slice key_bytes(const void *row, const struct psort_order *order)
{
	const ptrdiff_t result = psort_key_bytes(NULL, 0, row, order);
	const size_t length = (size_t)result;

	assert_true(result >= 0);

	char *const bytes = allocate(length + 1, 1);

	bytes[length / 2] = bytes[length] = '!';
	assert_int_equal(psort_key_bytes(bytes, length / 2, row, order), length);
	assert_int_equal(bytes[length / 2], '!');
	assert_int_equal(psort_key_bytes(bytes, length, row, order), length);
	assert_int_equal(bytes[length], '!');
	return (struct psort_slice){ bytes, length };
}

/* Neighbours are the hard pairs. */
static void check_pairs(struct trial *trial, unsigned char *rows, const unsigned char *sorted)
{
	const size_t size = trial->order.row_size;

	for (size_t i = 1; i < psi_min(trial->count, 200); i++) {
		const void *const a = (i % 4 ? sorted : rows) + i * size;
		const void *const b = sorted + (i - 1) * size;

		trial->by_strxfrm = false;
		assert_int_equal(sign_of(psort_compare(a, b, &trial->order)),
				 sign_of(compare_rows(a, b, trial)));
		assert_int_equal(sign_of(psort_compare(b, a, &trial->order)),
				 sign_of(compare_rows(b, a, trial)));
		if (trial->order.compare)
			continue;

		const struct psort_slice x = key_bytes(a, &trial->order);
		const struct psort_slice y = key_bytes(b, &trial->order);

		trial->by_strxfrm = true;
		assert_int_equal(sign_of(compare_bytes(x.data, x.length, y.data, y.length, 0)),
				 sign_of(compare_rows(a, b, trial)));
		free((void *)(uintptr_t)x.data);
		free((void *)(uintptr_t)y.data);
	}
}

static void compare_and_key_bytes_match(void **state)
{
	(void)state;
	run_trials(3000, 96, check_pairs);
}

static struct psort_driver *driver;

static void check_job(struct trial *trial, unsigned char *rows, const unsigned char *sorted)
{
	const struct psort_request request = {
		.size = sizeof request, .rows = rows, .count = trial->count, .order = &trial->order
	};
	struct psort_job *job;

	assert_ok(psort_driver_submit(driver, &request, &job));
	assert_ok(psort_job_wait(job));
	psort_job_free(job);
	assert_rows(trial, rows, sorted, trial->count);
}

static void jobs_match_over_every_transport(void **state)
{
	static const char *const names[] = { NULL, "pipe", "socket", "shm", "file" };

	(void)state;
	for (size_t i = 0; i < COUNT(names); i++) {
		const struct psort_options options = {
			.size = sizeof options,
			.workers = 2,
			.transport = names[i] ? psort_transport_find(names[i]) : NULL
		};

		assert_true(!names[i] || options.transport);
		assert_ok(psort_driver_new(&driver, &options));
		run_trials(4000 + 16 * i, 16, check_job);
		psort_driver_free(driver);
	}
}

/* As a stream uses it: in blocks that are always too small, and exactly as large as is asked. */
static void check_widening(struct trial *trial, unsigned char *rows, const unsigned char *sorted)
{
	const size_t count = trial->count, size = trial->order.row_size;
	void **const blocks = allocate(count * (4 * KEYS_MAX + 1) + 1, sizeof *blocks);
	struct psi_key_block block = { 0 };
	struct psi_wide wide;
	size_t used = 0;

	assert_ok(psi_wide_init(&wide, NULL, &trial->order));

	const size_t wide_size = wide.order.row_size;
	unsigned char *const out = allocate(count, wide_size);

	for (size_t done = 0, tries = 0; done < count;) {
		block.at = blocks[used++] = allocate(psi_max(block.needed, 1), 1);
		block.room = block.needed;

		const ptrdiff_t more = psi_widen(&wide, out + done * wide_size, rows + done * size,
						 count - done, &block);

		assert_in_range(more, 0, count - done);
		done += (size_t)more;
		assert_true(done == count || block.needed > block.room);
		tries = more ? 0 : tries + 1;
		assert_true(tries <= 4 * trial->order.key_count);
	}

	const struct psort_order plain = { wide_size, wide.order.keys, wide.order.key_count,
					   wide.order.caller.with_context,
					   wide.order.caller.context };

	assert_ok(psort_sort(out, count, &plain));
	for (size_t i = 0; i < count; i++)
		assert_rows(trial, out + i * wide_size, sorted + i * size, 1);
	while (used)
		free(blocks[--used]);
	free(blocks);
	free(out);
	psi_wide_free(&wide);
}

static void widening_asks_for_the_room_that_it_needs(void **state)
{
	(void)state;
	run_trials(5000, 48, check_widening);
}

/* ---- Columns ---- */

struct table {
	struct psort_column columns[KEYS_MAX];
	struct trial *trial;
	uint8_t *valid;
};

/* Each column reads the same bitmap, from its own first bit on. */
static int compare_positions(const void *a, const void *b, void *context)
{
	const struct table *const table = context;
	const struct trial *const trial = table->trial;
	const size_t i = *(const size_t *)a, j = *(const size_t *)b;
	int sign = 0;

	for (size_t k = 0; k < trial->order.key_count && !sign; k++) {
		const struct psort_column *const column = &table->columns[k];
		bool nulls[2];

		for (size_t side = 0; side < 2; side++) {
			const size_t row = side ? j : i, bit = column->first + row;

			nulls[side] =
				(column->valid && !(column->valid[bit / 8] >> bit % 8 & 1)) ||
				(column->type == PSORT_CHAR_POINTER && !trial->structs[row].string);
		}
		sign = nulls[0] || nulls[1] ? (nulls[0] - nulls[1]) *
						      (column->flags & PSORT_NULLS_FIRST ? -1 : 1) :
					      compare_key(trial, &trial->keys[k],
							  &trial->structs[i], &trial->structs[j]);
	}
	return sign;
}

/* In place of a computed key comes text with offsets. The values and the text need freeing. */
static struct psort_column column_of(const struct trial *trial, const struct psort_key *key,
				     size_t first)
{
	const bool offsets = key->type == PSORT_COMPUTED;
	const size_t length = offsets ? sizeof(int32_t) : key->length;
	unsigned char *const values = allocate(first + trial->count + 1, length);
	char *const text =
		offsets ? allocate(trial->count, trial->count < 1000 ? TEXT_MAX_BYTES : 64) : NULL;
	int32_t end = 0;

	for (size_t i = 0; i < trial->count; i++) {
		const struct row *const row = &trial->structs[i];

		if (offsets) {
			end += (int32_t)text_of(text + end, key, row);
			memcpy(values + (first + i + 1) * length, &end, length);
		} else {
			memcpy(values + (first + i) * length, (const char *)row + key->offset,
			       length);
		}
	}
	return (struct psort_column){ sizeof(struct psort_column),
				      offsets ? PSORT_OFFSET_TEXT : key->type,
				      key->flags,
				      length,
				      values,
				      text,
				      NULL,
				      first };
}

static void columns_match(void **state)
{
	(void)state;
	for (uint64_t seed = 6000; seed < 6000 + cases(80); seed++) {
		struct trial trial;
		uint64_t dice = seed;

		draw_trial(&trial, seed);

		const size_t count = trial.count, key_count = trial.order.key_count;
		struct table table = { .trial = &trial, .valid = allocate(count / 8 + 2, 1) };
		size_t *const indices = allocate(count, sizeof *indices);

		for (size_t i = 0; i < count / 8 + 2; i++)
			table.valid[i] = (uint8_t)(next_random(&dice) | (i % 2 ? 0x7e : 0x93));
		for (size_t k = 0; k < key_count; k++) {
			table.columns[k] = column_of(&trial, &trial.keys[k], k);
			if (random_below(&dice, 2)) {
				table.columns[k].valid = table.valid;
				table.columns[k].flags |= seed % 2 ? PSORT_NULLS_FIRST : 0;
			}
		}
		for (size_t i = 0; i < count; i++)
			indices[i] = i;

		size_t *const wanted =
			reference_sort(indices, count,
				       &(struct psort_order){ sizeof *indices, NULL, 0,
							      compare_positions, &table });
		const size_t limit = seed % 3 ? count : count / 5;

		assert_ok(psort_argsort_columns(table.columns, key_count, count, limit, indices));
		assert_memory_equal(indices, wanted, limit * sizeof *indices);
		for (size_t k = 0; k < key_count; k++) {
			free((void *)(uintptr_t)table.columns[k].values);
			free((void *)(uintptr_t)table.columns[k].text);
		}
		free(wanted);
		free(indices);
		free(table.valid);
		free_trial(&trial);
	}
}

/* ---- Single facts ---- */

struct tally {
	atomic_size_t calls;
	uint32_t bad;	  /* the row that fails */
	size_t pad_bytes; /* before the number */
};

/* The number, negated, through an order of its own. */
static ptrdiff_t write_number(void *key, size_t room, const void *row, void *context)
{
	static const struct psort_key number = { PSORT_UINT, PSORT_DESCENDING, 0, 4 };
	struct tally *const tally = context;

	tally->calls++;
	if (*(const uint32_t *)row == tally->bad)
		return -EDOM;
	if (room < tally->pad_bytes)
		return (ptrdiff_t)tally->pad_bytes + 4;
	memset(key, 0, tally->pad_bytes);
	return (ptrdiff_t)tally->pad_bytes +
	       psort_key_bytes((char *)key + tally->pad_bytes, room - tally->pad_bytes, row,
			       &(struct psort_order){ 4, &number, 1 });
}

/* Sorts the numbers under count, shuffled, and checks that they then fall or are all still there.
 */
static int sort_numbers(uint32_t count, struct tally *tally)
{
	const struct psort_computed how = { write_number, tally };
	const struct psort_key key = psort_computed_key(&how, 0);
	uint32_t *const rows = allocate(count, sizeof *rows);

	for (uint32_t i = 0; i < count; i++)
		rows[i] = i * 7919 % count;

	const int err = psort_sort(rows, count, &(struct psort_order){ 4, &key, 1 });

	for (uint32_t i = 0; i < count; i++)
		assert_int_equal(rows[i], err ? i * 7919 % count : count - 1 - i);
	free(rows);
	return err;
}

static void a_key_is_written_once(void **state)
{
	struct tally tally = { .bad = UINT32_MAX, .pad_bytes = 200 };

	(void)state;
	assert_ok(sort_numbers(100000, &tally));
	assert_int_equal(tally.calls, 100000);
}

static void a_key_may_be_larger_than_a_block(void **state)
{
	(void)state;
	assert_ok(sort_numbers(5, &(struct tally){ .bad = UINT32_MAX, .pad_bytes = 9 << 20 }));
}

static void a_failed_key_ends_the_call(void **state)
{
	struct tally tally = { .bad = 7 };
	const struct psort_computed how = { write_number, &tally };
	const struct psort_key key = psort_computed_key(&how, 0);
	const struct psort_order order = { 4, &key, 1 };
	uint32_t rows[] = { 8, 7, 7 };
	size_t count = COUNT(rows);

	(void)state;
	assert_fails(sort_numbers(10, &tally), -EDOM, "computed key");
	assert_fails(sort_numbers(100000, &tally), -EDOM, "computed key");
	assert_fails(psort_unique(rows, &count, &order), -EDOM, "computed key");
	assert_int_equal(count, COUNT(rows));
	assert_fails((int)psort_key_bytes(NULL, 0, &rows[1], &order), -EDOM, "computed key");
	assert_true(psort_compare(&rows[0], &rows[1], &order) < 0);
	assert_true(psort_compare(&rows[1], &rows[0], &order) > 0);
	assert_int_equal(psort_compare(&rows[1], &rows[2], &order), 0);
}

static void key_bytes_are_as_documented(void **state)
{
	static const char wanted[] = "\0img1\x47.0-9\x09\x0d\x23\x39\x4f\x5b\0\0\x7f\xfd";
	const struct row row = { .string = "IMG007.0-123456789", .number = 2 };
	const struct psort_key keys[] = {
		PSORT_KEY(struct row, string, PSORT_NATURAL | PSORT_FOLD_CASE),
		PSORT_KEY(struct row, number, PSORT_DESCENDING),
	};
	char bytes[64];

	(void)state;
	assert_int_equal(psort_key_bytes(bytes, sizeof bytes, &row,
					 &(struct psort_order){ sizeof row, keys, COUNT(keys) }),
			 sizeof wanted - 1);
	assert_memory_equal(bytes, wanted, sizeof wanted - 1);
}

static void nonsense_is_refused(void **state)
{
	static const struct psort_computed nothing = { NULL, NULL }, how = { write_number, NULL };
	const struct {
		struct psort_key key;
		const char *words;
	} refused[] = {
		{ psort_computed_key(NULL, 0), "no function" },
		{ psort_computed_key(&nothing, 0), "no function" },
		{ psort_computed_key(&how, PSORT_NULLS_FIRST), "neither null" },
		{ psort_computed_key(&how, 2 * PSORT_COLLATE), "unknown flag" },
		{ { PSORT_COMPUTED, 0, 8, 8 }, "psort_computed_key" },
		{ PSORT_KEY(struct row, number, PSORT_NATURAL), "for text" },
		{ PSORT_KEY(struct row, number, PSORT_COLLATE), "for text" },
		{ PSORT_KEY(struct row, array, PSORT_COLLATE | PSORT_NATURAL), "excludes" },
		{ PSORT_KEY(struct row, array, PSORT_COLLATE | PSORT_FOLD_CASE), "excludes" },
		{ PSORT_KEY(struct row, slice, PSORT_NATURAL), "NULL slice" },
	};
	const struct psort_column column = { sizeof column, PSORT_COMPUTED, 0, 0, &column };
	struct row row = { .slice = { NULL, 1 } };
	struct psort_order order = { sizeof row, NULL, 1 };
	size_t index;

	(void)state;
	for (size_t i = 0; i < COUNT(refused); i++) {
		order.keys = &refused[i].key;
		assert_fails(psort_sort(&row, 1, &order), -EINVAL, refused[i].words);
		assert_fails((int)psort_key_bytes(NULL, 0, &row, &order), -EINVAL,
			     refused[i].words);
	}
	assert_fails(psort_argsort_columns(&column, 1, 1, 1, &index), -EINVAL, "for rows");
	assert_fails((int)psort_key_bytes(NULL, 1, &row, &order), -EINVAL, "key is NULL");
	order.compare = by_length;
	assert_fails((int)psort_key_bytes(NULL, 0, &row, &order), -ENOTSUP, "comparator");
}

int main(int argc, char **argv)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(sorts_match_the_reference),
		cmocka_unit_test(calls_with_ranks_match),
		cmocka_unit_test(merge_and_unique_match),
		cmocka_unit_test(compare_and_key_bytes_match),
		cmocka_unit_test(jobs_match_over_every_transport),
		cmocka_unit_test(widening_asks_for_the_room_that_it_needs),
		cmocka_unit_test(columns_match),
		cmocka_unit_test(a_key_is_written_once),
		cmocka_unit_test(a_key_may_be_larger_than_a_block),
		cmocka_unit_test(a_failed_key_ends_the_call),
		cmocka_unit_test(key_bytes_are_as_documented),
		cmocka_unit_test(nonsense_is_refused),
	};

	if (argc > 1) {
		locales = (const char *const *)argv + 1;
		locale_count = (size_t)argc - 1;
	}
	return RUN_TESTS(tests);
}
