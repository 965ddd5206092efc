/* A trial's rows, its order, and the answer. */
#include "support/trial.h"

#include "support/reference.h"

#include <stdio.h>

enum { DIGITS = 8, NOTE_MAX_BYTES = 70, NOTE_STARTS = 251 };

size_t trial_part(const struct trial *trial, size_t part)
{
	return trial->recipe.rows * part / strlen(trial->recipe.inlets);
}

ptrdiff_t trial_call(struct trial *trial, enum callback callback)
{
	const struct mishap *const mishap = &trial->mishap;

	/* A stricter order would hide races from the thread sanitizer. */
	if (atomic_fetch_add_explicit(&trial->calls[callback], 1, memory_order_relaxed) !=
		    mishap->at ||
	    callback != mishap->callback)
		return 0;
	if (!mishap->result)
		psort_stream_cancel(trial->stream);
	return mishap->result;
}

static int by_key_and_position(const void *a, const void *b)
{
	const struct entry *const x = a, *const y = b;

	if (x->key != y->key)
		return x->key < y->key ? -1 : 1;
	return (x->position > y->position) - (x->position < y->position);
}

static int by_name(const void *a, const void *b, void *context)
{
	const struct entry *const x = a, *const y = b;

	(void)context;
	return memcmp(x->name.data, y->name.data, x->name.length);
}

static ptrdiff_t write_name(void *key, size_t room, const void *row, void *trial)
{
	const struct psort_slice name = ((const struct entry *)row)->name;
	const ptrdiff_t result = trial_call(trial, WRITE_KEY);

	if (name.length <= room)
		memcpy(key, name.data, name.length);
	return result ? result : (ptrdiff_t)name.length;
}

static void combine(void *kept, const void *later, void *context)
{
	struct entry *const first = kept;
	const struct entry *const second = later;

	(void)context;
	first->hash = first->hash * second->scale + second->hash;
	first->scale *= second->scale;
}

/* It drops a page's zeros at the end, and fills all its room for one page in four. */
static ptrdiff_t pack(void *out, size_t room, const void *in, size_t bytes, void *trial)
{
	const unsigned char *const from = in;
	const ptrdiff_t result = trial_call(trial, PACK);
	size_t length = bytes;

	memset(out, 0x5a, room);
	while (length && !from[length - 1])
		length--;
	for (size_t i = 0; i < length; i++)
		((unsigned char *)out)[i] = from[i] ^ 0x5a;
	return result ? result : (ptrdiff_t)(bytes % 4 ? length : room);
}

static ptrdiff_t unpack(void *out, size_t room, const void *in, size_t bytes, void *context)
{
	struct trial *const trial = context;
	const ptrdiff_t result = trial_call(trial, UNPACK);
	unsigned char *const to = out;

	for (size_t i = 0; i < room; i++)
		to[i] = i < bytes ? ((const unsigned char *)in)[i] ^ 0x5a : 0;
	to[room / 2] ^= result && trial->mishap.garbles;
	return result && !trial->mishap.garbles ? result : (ptrdiff_t)room;
}

static void make_rows(struct trial *trial)
{
	const struct recipe *const recipe = &trial->recipe;
	const size_t name_bytes = recipe->name_prefix + DIGITS;
	const size_t note_bytes = recipe->long_note + NOTE_MAX_BYTES;
	uint64_t state = recipe->seed;

	trial->input = allocate(recipe->rows + 1, sizeof *trial->input);
	trial->names = allocate(recipe->rows + 1, name_bytes);
	trial->notes = allocate(note_bytes + NOTE_STARTS, 1);
	trial->lent_bytes = LENT_MAX_ROWS * (sizeof(struct entry) + name_bytes + NOTE_MAX_BYTES) +
			    note_bytes / 8 * 8 + 8;
	trial->lent = allocate(LENDERS, trial->lent_bytes);
	for (size_t i = 0; i < note_bytes + NOTE_STARTS; i++)
		trial->notes[i] = (char)next_random(&state);
	for (uint32_t i = 0; i < recipe->rows; i++) {
		/* One trial in four has rising keys. */
		const uint32_t key = (uint32_t)(recipe->seed % 4 == 3 ?
							(uint64_t)i * recipe->keys / recipe->rows :
							random_below(&state, recipe->keys));
		char *const name = memset(trial->names + i * name_bytes, 'n', recipe->name_prefix);
		struct psort_slice note = { trial->notes + i % NOTE_STARTS,
					    random_below(&state, NOTE_MAX_BYTES) };

		snprintf(name + recipe->name_prefix, DIGITS + 1, "%08u", key % 100000000);
		if (recipe->long_note && !random_below(&state, 50))
			note.length = recipe->long_note;
		if (!random_below(&state, 20))
			note = (struct psort_slice){ 0 };
		trial->input[i] = (struct entry){ .key = key,
						  .position = i,
						  .rough = key / 16,
						  .hash = next_random(&state),
						  .scale = 1000003,
						  .name = { name, name_bytes },
						  .note = note };
	}
	for (size_t part = 0; recipe->inlets[part] && !recipe->spoils_sources; part++)
		if (recipe->inlets[part] == 's')
			qsort(trial->input + trial_part(trial, part),
			      trial_part(trial, part + 1) - trial_part(trial, part),
			      sizeof *trial->input, by_key_and_position);
}

static void make_answer(struct trial *trial)
{
	const struct recipe *const recipe = &trial->recipe;
	struct entry *const rows = allocate(recipe->rows + 1, sizeof *rows);
	size_t count = 0;

	memcpy(rows, trial->input, recipe->rows * sizeof *rows);
	qsort(rows, recipe->rows, sizeof *rows, by_key_and_position);
	for (size_t i = 0; i < recipe->rows; i++)
		if (!count || recipe->fold == KEEP_ALL || rows[count - 1].key != rows[i].key)
			rows[count++] = rows[i];
		else if (recipe->fold == COMBINE)
			combine(&rows[count - 1], &rows[i], NULL);
	trial->expected = rows;
	trial->expected_count =
		recipe->limit && recipe->limit < count ? (size_t)recipe->limit : count;
	trial->places = allocate(recipe->rows, sizeof *trial->places);
	for (size_t i = 0; i < recipe->rows; i++)
		trial->places[trial->input[i].position] = i;
	trial->seen = allocate(recipe->rows + 1, sizeof *trial->seen);
}

static void make_order(struct trial *trial)
{
	const enum trial_order kind = trial->recipe.order;

	trial->carried[0] = (struct psort_key)PSORT_KEY(struct entry, name, 0);
	trial->carried[1] = (struct psort_key)PSORT_KEY(struct entry, note, 0);
	trial->computed = (struct psort_computed){ write_name, trial };
	trial->key = (struct psort_key)PSORT_KEY(struct entry, key, 0);
	if (kind == BY_TEXT || kind == BY_NATURAL_TEXT)
		trial->key = trial->carried[0];
	if (kind == BY_NATURAL_TEXT)
		trial->key.flags = PSORT_NATURAL;
	if (kind == BY_COMPUTED_KEY)
		trial->key = psort_computed_key(&trial->computed, 0);
	if (kind == BY_KEY_AND_COMPARATOR)
		trial->key = (struct psort_key)PSORT_KEY(struct entry, rough, 0);
	trial->order =
		(struct psort_order){ sizeof(struct entry), &trial->key, kind != BY_COMPARATOR,
				      kind >= BY_COMPARATOR ? by_name : NULL };
}

void trial_init(struct trial *trial, const struct recipe *recipe)
{
	assert_in_range(strlen(recipe->inlets), 1, INLETS_MAX);
	assert_true(recipe->threads < TRIAL_THREADS_MAX);
	*trial = (struct trial){ .recipe = *recipe };
	make_rows(trial);
	make_answer(trial);
	make_order(trial);
	trial->options = (struct psort_stream_options){
		.size = sizeof trial->options,
		.order = &trial->order,
		.carried = trial->carried,
		.carried_count = recipe->order == BY_NUMBER_ALONE ? 0 : COUNT(trial->carried),
		.memory_bytes = (size_t)2 * TRIAL_THREADS_MAX << 20, /* enough for so many lanes */
		.limit = recipe->limit,
		.flags = recipe->fold == UNIQUE ? PSORT_STREAM_UNIQUE : 0,
		.combine = recipe->fold == COMBINE ? combine : NULL,
		.pack = recipe->packs ? pack : NULL,
		.unpack = recipe->packs ? unpack : NULL,
		.context = trial,
	};
}

void trial_free(struct trial *trial)
{
	free(trial->input);
	free(trial->expected);
	free(trial->places);
	free(trial->names);
	free(trial->notes);
	free(trial->seen);
	free(trial->lent);
}
