/* Each pointer that a call needs is refused when it is NULL, and nothing is written. */
#include "support/test.h"

#include <errno.h>

static const struct psort_key key = { PSORT_INT, 0, 0, sizeof(int) };
static const struct psort_order order = { sizeof(int), &key, 1 };

static int compare(const void *a, const void *b)
{
	return *(const int *)a > *(const int *)b;
}

static void merges(void **state)
{
	int rows[] = { 1, 2 }, out[] = { 7, 7 };
	const struct psort_run run = { rows, 2 }, none = { NULL, 1 };

	(void)state;
	assert_fails(psort_merge(out, NULL, 1, &order), -EINVAL, "runs is NULL");
	assert_fails(psort_merge(out, &none, 1, &order), -EINVAL, "run 0");
	assert_fails(psort_merge(out, &run, 1, NULL), -EINVAL, "order is NULL");
	assert_fails(psort_merge(NULL, &run, 1, &order), -EINVAL, "NULL");
	assert_fails(psort_merge(rows, &run, 1, &order), -EINVAL, "overlaps run 0");
	assert_ok(psort_merge(NULL, NULL, 0, &order));
	assert_true(out[0] == 7 && out[1] == 7);
}

static void selections_and_qsorts(void **state)
{
	int rows[] = { 2, 1 };

	(void)state;
	assert_fails(psort_select(rows, 2, NULL, 0), -EINVAL, "order is NULL");
	assert_fails(psort_select(rows, 2, &order, 2), -EINVAL, "only 2 rows");
	assert_fails(psort_sort_pairs(rows, NULL, 2, &order, 4), -EINVAL, "values is no array");
	assert_fails(psort_sort_pairs(rows, rows + 1, 1, &order, 0), -EINVAL, "of 0 bytes");
	assert_fails(psort_sort_pairs(rows, rows + 1, 2, &order, 1), -EINVAL, "overlap");
	assert_fails(psort_sort_parts(rows, &order, 1, NULL), -EINVAL, "bounds must have");
	assert_fails(psort_sort_parts(rows, &order, 2, (size_t[]){ 0, 2, 1 }), -EINVAL,
		     "bounds[2] is 1");
	assert_fails(psort_sort_parts(NULL, &order, 1, (size_t[]){ 0, 2 }), -EINVAL, "NULL");
	assert_ok(psort_sort_pairs(NULL, NULL, 0, &order, 4));
	assert_ok(psort_sort_parts(NULL, &order, 0, NULL));
	psort_qsort(rows, 2, sizeof *rows, NULL);
	psort_qsort(NULL, 2, sizeof *rows, compare);
	psort_qsort(rows, 2, 0, compare);
	psort_qsort_r(rows, 2, sizeof *rows, NULL, NULL);
	psort_qsort_serial_r(rows, 2, sizeof *rows, NULL, NULL);
	assert_true(rows[0] == 2 && rows[1] == 1);
}

static void encoding(void **state)
{
	const struct psort_codec *const codec = psort_codec_string();
	const struct psort_item item = { 1, { "a", 1 } }, keyless = { 1, { NULL, 1 } };
	struct psort_record record;
	char out[64];
	size_t count, bytes;

	(void)state;
	assert_int_equal(psort_encode_bound(NULL, 1), 0);
	assert_fails(psort_encode(NULL, &item, 1, out, 64, &count, &bytes), -EINVAL, "NULL");
	assert_fails(psort_encode(codec, NULL, 1, out, 64, &count, &bytes), -EINVAL, "NULL");
	assert_fails(psort_encode(codec, &item, 1, NULL, 64, &count, &bytes), -EINVAL, "NULL");
	assert_fails(psort_encode(codec, &item, 1, out, 64, NULL, &bytes), -EINVAL, "NULL");
	assert_fails(psort_encode(codec, &item, 1, out, 64, &count, NULL), -EINVAL, "NULL");
	assert_fails(psort_encode(codec, &keyless, 1, out, 64, &count, &bytes), -EINVAL, "item 0");
	assert_fails(psort_record_set(NULL, 1, "a", 1), -EINVAL, "NULL");
	assert_fails(psort_record_set(&record, 1, NULL, 1), -EINVAL, "NULL");
}

static void decoding(void **state)
{
	struct psort_record record;
	struct psort_slice input = { &record, sizeof record }, nowhere = { NULL, 1 };
	struct psort_decoder *decoder = (void *)&input;
	struct psort_item item;
	size_t count;

	(void)state;
	assert_fails(psort_decoder_new(NULL, psort_codec_buffer(), 1), -EINVAL, "NULL");
	assert_fails(psort_decoder_new(&decoder, NULL, 1), -EINVAL, "NULL");
	assert_null(decoder);
	assert_false(psort_decoder_met_eot(NULL));
	assert_ok(psort_decoder_new(&decoder, psort_codec_buffer(), 1));
	assert_ok(psort_record_set(&record, 1, "ab", 2));
	assert_fails(psort_decode(NULL, &input, &item, 1, &count), -EINVAL, "NULL");
	assert_fails(psort_decode(decoder, &nowhere, &item, 1, &count), -EINVAL, "NULL");
	assert_fails(psort_decode(decoder, &input, NULL, 1, &count), -EINVAL, "NULL");
	assert_fails(psort_decode(decoder, &input, &item, 0, &count), -EINVAL, "capacity");
	assert_fails(psort_decode(decoder, &input, &item, 1, NULL), -EINVAL, "NULL");
	assert_fails(psort_decode(decoder, &input, &item, 1, &count), -EMSGSIZE, "longer than 1");
	psort_decoder_free(decoder);
}

static void drivers_and_jobs(void **state)
{
	(void)state;
	assert_fails(psort_driver_sort(NULL, NULL, 0, &order), -EINVAL, "driver is NULL");
	assert_fails(psort_driver_run(NULL, NULL), -EINVAL, "request is NULL");
	assert_fails(psort_job_wait(NULL), -EINVAL, "job is NULL");
	assert_fails(psort_job_fd(NULL), -EINVAL, "job is NULL");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(merges),	    cmocka_unit_test(selections_and_qsorts),
		cmocka_unit_test(encoding),	    cmocka_unit_test(decoding),
		cmocka_unit_test(drivers_and_jobs),
	};

	return RUN_TESTS(tests);
}
