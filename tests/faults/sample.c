/*
 * Drivers and rows for the tests. The torture checks thousands of sorts, so the checks take linear
 * time: a record's id is its position in the input.
 */
#include "faults/harness.h"

struct psort_options options_for(unsigned workers)
{
	struct psort_options options = { .size = sizeof options, .workers = workers };

	if (medium == PIPE)
		options.transport = psort_transport_pipe();
	if (medium == TEMPORARY_FILE)
		options.transport = psort_transport_file();
	if (medium == SOCKET || medium == TCP)
		options.transport = psort_transport_socket();
	if (medium == SHM)
		options.transport = psort_transport_shm();
	options.address = medium == TCP ? "127.0.0.1:0" : NULL;
	return options;
}

struct psort_driver *start_driver(struct psort_options options)
{
	struct psort_driver *driver;

	assert_ok(psort_driver_new(&driver, &options));
	return driver;
}

void assert_message(const char *words)
{
	if (!strstr(psort_last_error(), words))
		fail_msg("\"%s\" is not in \"%s\"", words, psort_last_error());
}

void assert_refused(struct psort_options options, int error, const char *words)
{
	const struct census before = take_census();
	struct psort_driver *driver;
	const int err = psort_driver_new(&driver, &options);

	assert_message(words);
	assert_int_equal(err, error);
	assert_null(driver);
	assert_census(before);
}

struct sample new_sample(size_t count)
{
	struct psort_record *const input = random_records(count, count);

	return (struct sample){ input, copy_records(input, count), count };
}

void reset_sample(const struct sample *sample)
{
	memcpy(sample->rows, sample->input, sample->count * sizeof *sample->rows);
}

void free_sample(const struct sample *sample)
{
	free(sample->input);
	free(sample->rows);
}

int sort_sample(struct psort_driver *driver, const struct sample *sample)
{
	return psort_driver_sort(driver, sample->rows, sample->count, &record_order);
}

struct psort_job *submit_sample(struct psort_driver *driver, struct sample *sample)
{
	const struct psort_request request = { .size = sizeof request,
					       .rows = sample->rows,
					       .count = sample->count,
					       .order = &record_order,
					       .context = sample };
	struct psort_job *job;

	assert_ok(psort_driver_submit(driver, &request, &job));
	return job;
}

void assert_no_row_lost(const struct sample *sample)
{
	bool *const seen = calloc(sample->count + 1, sizeof *seen);

	if (!seen)
		abort();
	for (size_t i = 0; i < sample->count; i++) {
		const size_t id = (size_t)psort_record_id(&sample->rows[i]);

		if (id >= sample->count || seen[id] ||
		    memcmp(&sample->rows[i], &sample->input[id], sizeof *sample->rows) != 0)
			fail_msg("row %zu is changed, or a repeat", i);
		seen[id] = true;
	}
	free(seen);
}

void assert_sorted(const struct sample *sample)
{
	assert_no_row_lost(sample);
	for (size_t i = 1; i < sample->count; i++) {
		const struct psort_record *const a = &sample->rows[i - 1], *const b = a + 1;
		int sign = memcmp(a->key, b->key, a->length < b->length ? a->length : b->length);

		sign = sign ? sign : a->length - b->length;
		if (sign ? sign > 0 : psort_record_id(a) > psort_record_id(b))
			fail_msg("row %zu is out of order", i);
	}
}

void assert_sorts(struct psort_driver *driver, size_t count)
{
	const struct sample sample = new_sample(count);

	assert_ok(sort_sample(driver, &sample));
	assert_sorted(&sample);
	free_sample(&sample);
}
