/*
 * bigsort MIB < INPUT > OUTPUT: sorts any amount of 100-byte records by their first 10 bytes, as
 * sortbenchmark.org defines them, in so much memory.
 */
#include <psort/psort.h>

#include <stdio.h>
#include <stdlib.h>

struct record {
	unsigned char key[10];
	unsigned char rest[90];
};

static const struct psort_key key = PSORT_KEY(struct record, key, 0);
static const struct psort_order order = { .row_size = sizeof(struct record),
					  .keys = &key,
					  .key_count = 1 };

/* Returns what went wrong, or NULL. */
static const char *sort(struct psort_stream *stream)
{
	static struct record records[10000];
	const void *sorted;

	for (size_t bytes; (bytes = fread(records, 1, sizeof records, stdin));) {
		if (bytes % sizeof *records)
			return "the input ends inside a record";
		if (psort_stream_push(stream, records, bytes / sizeof *records))
			return psort_last_error();
	}
	if (ferror(stdin))
		return "cannot read the input";
	for (size_t count = 1; count;) {
		if (psort_stream_pull(stream, &sorted, &count))
			return psort_last_error();
		if (count ? fwrite(sorted, sizeof *records, count, stdout) < count : fflush(stdout))
			return "cannot write the output";
	}
	return NULL;
}

int main(int argc, char **argv)
{
	char *end = NULL;
	const unsigned long mib = argc == 2 ? strtoul(argv[1], &end, 10) : 0;
	const struct psort_stream_options options = { .size = sizeof options,
						      .order = &order,
						      .memory_bytes = (size_t)mib << 20 };
	struct psort_stream *stream = NULL;
	const char *const problem = !mib || *end || mib > SIZE_MAX >> 20 ?
					    "usage: bigsort MIB < INPUT > OUTPUT" :
				    psort_stream_new(&stream, &options) ? psort_last_error() :
									  sort(stream);

	if (problem)
		fprintf(stderr, "bigsort: %s\n", problem);
	psort_stream_free(stream);
	return problem != NULL;
}
