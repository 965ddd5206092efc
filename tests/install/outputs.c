/*
 * Writes to stdout what the library makes of seeded input: for each type of key, on threads and
 * over each transport and codec. Every architecture and C library must write the same bytes.
 */
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 40000, NUMBERS = 300000 };

/* No pointers and no padding, so that its bytes mean the same everywhere. */
struct row {
	double f64;
	int64_t i64;
	float f32;
	uint16_t u16;
	int8_t i8;
	char name[13];
	unsigned char digest[4];
	struct psort_record record;
};

static const struct psort_key keys[] = {
	PSORT_KEY(struct row, i8, PSORT_DESCENDING),
	PSORT_KEY(struct row, name, PSORT_FOLD_CASE),
	PSORT_KEY(struct row, f64, 0),
	PSORT_KEY(struct row, f32, PSORT_DESCENDING),
	PSORT_KEY(struct row, i64, 0),
	PSORT_KEY(struct row, u16, 0),
	PSORT_KEY(struct row, digest, 0),
	PSORT_KEY(struct row, record, 0),
};

static struct row input[ROWS], rows[ROWS];

static void must(int err)
{
	if (err) {
		fprintf(stderr, "outputs: %s\n", psort_last_error());
		exit(1);
	}
}

/* Random bits make NaNs, and bytes on both sides of 128, where the sign of char would matter. */
static void fill(void *memory, size_t bytes, uint64_t seed)
{
	for (size_t i = 0; i < bytes; i++)
		((unsigned char *)memory)[i] = (unsigned char)next_random(&seed);
}

static void make_input(void)
{
	uint64_t seed = 2;

	fill(input, sizeof input, 1);
	for (size_t i = 0; i < ROWS; i++) {
		input[i].name[random_below(&seed, sizeof input[i].name)] = '\0';
		input[i].record.length = (uint8_t)random_below(&seed, PSORT_RECORD_KEY_MAX + 1);
		memset(input[i].record.key, 'a', random_below(&seed, 20));
	}
}

static void write_sorted(struct psort_driver *driver, const struct psort_key *first, size_t count)
{
	const struct psort_order order = { .row_size = sizeof *rows,
					   .keys = first,
					   .key_count = count };

	memcpy(rows, input, sizeof rows);
	must(psort_driver_sort(driver, rows, ROWS, &order));
	fwrite(rows, sizeof rows, 1, stdout);
}

static void write_rows(const char *transport, const char *codec)
{
	const struct psort_options options = { .size = sizeof options,
					       .workers = 2,
					       .transport = psort_transport_find(transport),
					       .codec = psort_codec_find(codec) };
	struct psort_driver *driver;

	must(psort_driver_new(&driver, &options));
	write_sorted(driver, keys, 3);
	/* A worker sees only key bytes, so one transport is enough for the other types. */
	for (size_t i = transport && strcmp(transport, "pipe") != 0 ? COUNT(keys) - 1 : 0;
	     i < COUNT(keys); i++)
		write_sorted(driver, &keys[i], 1);
	psort_driver_free(driver);
}

#define WRITE_NUMBERS(sort)                        \
	do {                                       \
		fill(numbers, bytes, 3);           \
		must(sort(numbers, NUMBERS));      \
		fwrite(numbers, bytes, 1, stdout); \
	} while (0)

static void write_numbers(void)
{
	const size_t bytes = NUMBERS * sizeof(uint64_t);
	void *const numbers = malloc(bytes);

	if (!numbers)
		abort();
	WRITE_NUMBERS(psort_sort_u32);
	WRITE_NUMBERS(psort_sort_i32);
	WRITE_NUMBERS(psort_sort_f32);
	WRITE_NUMBERS(psort_sort_u64);
	WRITE_NUMBERS(psort_sort_i64);
	WRITE_NUMBERS(psort_sort_f64);
	free(numbers);
}

static void write_encoded(const struct psort_codec *codec)
{
	for (size_t i = 0; i < ROWS; i++) {
		const struct psort_record *const record = &input[i].record;
		const struct psort_item item = { psort_record_id(record),
						 { record->key, record->length } };
		unsigned char buffer[256];
		size_t encoded, bytes;

		must(psort_encode(codec, &item, 1, buffer, sizeof buffer, &encoded, &bytes));
		fwrite(buffer, bytes, 1, stdout);
	}
}

int main(void)
{
	const char *const transports[] = { "pipe", "file", "socket", "shm" };

	make_input();
	write_rows(NULL, NULL);
	for (size_t i = 0; i < COUNT(transports); i++) {
		write_rows(transports[i], "buffer");
		write_rows(transports[i], "string");
	}
	write_numbers();
	write_encoded(psort_codec_buffer());
	write_encoded(psort_codec_string());
	return fflush(stdout) != 0 || ferror(stdout);
}
