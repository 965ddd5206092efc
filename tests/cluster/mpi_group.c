/*
 * mpi_group MODE: streams over libpsort-mpi, on any number of ranks. The mode is a thread level,
 * or "large" for the one case that needs gigabytes.
 *
 * Every rank can make every rank's rows, and so sorts them all with qsort for a reference. This
 * uses no cmocka, since a rank that jumped out of a case would leave the others waiting in it.
 */
#include <psort/mpi.h>
#include <psort/psort.h>

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)

enum { TEXT_MAX_BYTES = 3000, BUDGET_BYTES = 1 << 20 };

struct row {
	struct psort_slice text;
	uint64_t origin; /* its place in the inputs, joined by rank */
	uint64_t sum;
};

struct trial {
	size_t rows, keys;
	uint64_t limit;
	bool folds, starts_on_last;
};

static _Atomic int has_failed;
static int world_rank, world_ranks;

static bool expect(bool holds, const char *what, int line)
{
	if (!holds && !has_failed++)
		fprintf(stderr, "# rank %d, line %d: %s (%s)\n", world_rank, line, what,
			psort_last_error());
	return holds;
}

static void require(bool holds)
{
	if (!EXPECT(holds)) {
		MPI_Abort(MPI_COMM_WORLD, 1);
		abort();
	}
}

static uint64_t mix(uint64_t value)
{
	value = (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
	value = (value ^ value >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
	return value ^ value >> 32;
}

/* Texts are pieces of this, a few of them long or empty. */
static char letters[1 << 16];

static struct row row_at(const struct trial *trial, uint64_t origin)
{
	const uint64_t key = mix(mix(origin) % trial->keys);
	const size_t length = (size_t)(key >> 32) % (key % 101 ? 60 : TEXT_MAX_BYTES);

	return (struct row){ { letters + key % (sizeof letters - TEXT_MAX_BYTES), length },
			     origin,
			     origin };
}

static int compare_texts(const struct row *a, const struct row *b)
{
	const size_t left = a->text.length, right = b->text.length;
	const int order =
		left && right ? memcmp(a->text.data, b->text.data, left < right ? left : right) : 0;

	return order ? order : (left > right) - (left < right);
}

static int compare_stably(const void *left, const void *right)
{
	const struct row *const a = left, *const b = right;
	const int order = compare_texts(a, b);

	return order ? order : (a->origin > b->origin) - (a->origin < b->origin);
}

static void add(void *kept, const void *later, void *context)
{
	(void)context;
	((struct row *)kept)->sum += ((const struct row *)later)->sum;
}

static struct row *reference_of(const struct trial *trial, size_t *count)
{
	struct row *const rows = calloc(trial->rows + 1, sizeof *rows);

	require(rows);
	for (size_t i = 0; i < trial->rows; i++)
		rows[i] = row_at(trial, i);
	qsort(rows, trial->rows, sizeof *rows, compare_stably);
	*count = 0;
	for (size_t i = 0; i < trial->rows; i++)
		if (trial->folds && *count && !compare_texts(&rows[*count - 1], &rows[i]))
			rows[*count - 1].sum += rows[i].sum;
		else
			rows[(*count)++] = rows[i];
	if (trial->limit && trial->limit < *count)
		*count = (size_t)trial->limit;
	return rows;
}

static struct psort_stream *filled(const struct psort_group *group, const struct trial *trial)
{
	const struct psort_key key = PSORT_KEY(struct row, text, 0);
	const struct psort_order order = { sizeof(struct row), &key, 1 };
	const struct psort_stream_options options = { .size = sizeof options,
						      .order = &order,
						      .memory_bytes = BUDGET_BYTES,
						      .limit = trial->limit,
						      .combine = trial->folds ? add : NULL,
						      .group = group };
	const size_t first = trial->starts_on_last ? 0 : trial->rows * group->rank / group->ranks;
	const size_t end = trial->starts_on_last && group->rank + 1 < group->ranks ?
				   0 :
				   trial->rows * (group->rank + 1) / group->ranks;
	struct psort_stream *stream;

	require(!psort_stream_new(&stream, &options));
	for (size_t i = first; i < end; i++) {
		const struct row row = row_at(trial, i);

		EXPECT(!psort_stream_push(stream, &row, 1));
	}
	return stream;
}

/* The ranges must follow each other, and together be the reference. */
static void check_range(const struct psort_group *group, MPI_Comm comm, const struct trial *trial)
{
	struct psort_stream *const stream = filled(group, trial);
	size_t expected_count, count;
	struct row *const expected = reference_of(trial, &expected_count);
	uint64_t before = 0, text_bytes_before, own = 0, through_own, total;
	const void *rows;

	EXPECT(!psort_stream_exchange(stream, &before, &text_bytes_before));
	while (EXPECT(!psort_stream_pull(stream, &rows, &count)) && count)
		for (const struct row *row = rows; count--; row++, own++)
			EXPECT(before + own < expected_count &&
			       !compare_stably(row, &expected[before + own]) &&
			       row->sum == expected[before + own].sum);
	MPI_Scan(&own, &through_own, 1, MPI_UINT64_T, MPI_SUM, comm);
	MPI_Allreduce(&own, &total, 1, MPI_UINT64_T, MPI_SUM, comm);
	EXPECT(!own || through_own == before + own);
	EXPECT(total == expected_count);
	EXPECT(trial->folds || own <= total * 11 / 10 / group->ranks + 1);
	psort_stream_free(stream);
	free(expected);
}

static const struct trial spilling = { .rows = 100000, .keys = 30000 },
			  small = { .rows = 2000, .keys = 500 };

static void sorts(const struct psort_group *group)
{
	const struct trial trials[] = {
		spilling,
		{ .rows = 50000, .keys = 1 },
		{ .rows = 50000, .keys = 7, .starts_on_last = true },
		{ .rows = 2, .keys = 2 },
		{ .rows = 0, .keys = 1 },
		{ .rows = 50000, .keys = 900, .limit = 20001 },
		{ .rows = 50000, .keys = 9000, .folds = true },
		{ .rows = 5000, .keys = 900, .folds = true, .limit = 400 },
	};

	for (size_t i = 0; i < sizeof trials / sizeof *trials; i++)
		check_range(group, MPI_COMM_WORLD, &trials[i]);
}

enum mishap { FAILS, IS_CANCELLED, FREES_EARLY };

static void check_mishap(const struct psort_group *group, unsigned victim, enum mishap mishap)
{
	static const char too_long[BUDGET_BYTES];
	struct psort_stream *const stream = filled(group, &small);
	const bool is_victim = group->rank == victim;
	const void *rows;
	size_t count;
	char name[32];

	if (is_victim && mishap == FAILS)
		EXPECT(psort_stream_push(stream, &(struct row){ { too_long, sizeof too_long } },
					 1) == -EMSGSIZE);
	if (is_victim && mishap == IS_CANCELLED)
		psort_stream_cancel(stream);
	if (!is_victim || mishap != FREES_EARLY) {
		EXPECT(psort_stream_pull(stream, &rows, &count) ==
		       (mishap == FAILS ? -EMSGSIZE : -ECANCELED));
		snprintf(name, sizeof name, "rank %u: ", victim);
		EXPECT(is_victim || strstr(psort_last_error(), name));
	}
	psort_stream_free(stream);
}

static void spreads_failures(const struct psort_group *group)
{
	for (enum mishap mishap = FAILS; mishap <= FREES_EARLY; mishap++) {
		check_mishap(group, 0, mishap);
		check_mishap(group, group->ranks - 1, mishap);
	}
	/* No message is left over. */
	check_range(group, MPI_COMM_WORLD, &small);
}

/* The halves number their ranks backwards, and do not sort equally often. */
static void sorts_in_halves(const struct psort_group *group)
{
	struct psort_group *own;
	MPI_Comm half;

	MPI_Comm_split(MPI_COMM_WORLD, (int)group->rank % 2, -(int)group->rank, &half);
	require(!psort_mpi_group_new(&own, half));
	for (unsigned i = 0; i <= group->rank % 2; i++)
		check_range(own, half, &small);
	psort_mpi_group_free(own);
	if (group->ranks > 1) {
		const int last_even = ((int)group->ranks - 1) & ~1,
			  last_odd = ((int)group->ranks - 2) | 1;
		MPI_Comm both;

		MPI_Intercomm_create(half, 0, MPI_COMM_WORLD,
				     group->rank % 2 ? last_even : last_odd, 0, &both);
		EXPECT(psort_mpi_group_new(&own, both) == -EINVAL && !own);
		MPI_Comm_free(&both);
	}
	MPI_Comm_free(&half);
}

static void leaves_other_messages(const struct psort_group *group)
{
	MPI_Request request;
	MPI_Status status;
	int got = -1;

	MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
	check_range(group, MPI_COMM_WORLD, &small);
	MPI_Send(&world_rank, 1, MPI_INT, world_rank, 0, MPI_COMM_WORLD);
	MPI_Wait(&request, &status);
	EXPECT(got == world_rank);
}

static struct iovec *empty_parts(const struct psort_group *group)
{
	struct iovec *const parts = calloc(group->ranks, sizeof *parts);

	require(parts);
	return parts;
}

static void refuses_bad_arguments(const struct psort_group *group)
{
	struct iovec *const parts = empty_parts(group);
	struct psort_group *own = NULL;

	EXPECT(psort_mpi_group_new(&own, MPI_COMM_NULL) == -EINVAL);
	EXPECT(psort_mpi_group_new(group->rank ? &own : NULL, MPI_COMM_WORLD) == -EINVAL && !own);
	psort_mpi_group_free(NULL);
	parts[group->rank].iov_len = (size_t)INT_MAX + 1;
	EXPECT(group->exchange(parts, parts, group->context) == -EMSGSIZE);
	free(parts);
}

/* The build has the linker send calloc here. If not 0, this counts down to a call that fails. */
static _Thread_local int callocs_left;

void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size);

void *__wrap_calloc(size_t count, size_t size)
{
	return callocs_left && !--callocs_left ? NULL : __real_calloc(count, size);
}

static void shares_lack_of_memory(const struct psort_group *group)
{
	struct psort_group *own = NULL;
	int err = -ENOMEM, tries = 0;

	while (err == -ENOMEM && EXPECT(!own)) {
		tries++;
		callocs_left = group->rank + 1 == group->ranks ? tries : 0;
		err = psort_mpi_group_new(&own, MPI_COMM_WORLD);
	}
	callocs_left = 0;
	require(!err && tries > 1);
	check_range(own, MPI_COMM_WORLD, &small);
	psort_mpi_group_free(own);
}

struct errand {
	const struct psort_group *group;
	MPI_Comm comm;
	pthread_t thread;
};

static void *be_refused(void *context)
{
	const struct errand *const errand = context;
	struct psort_stream *const stream = filled(errand->group, &small);
	struct psort_group *own;
	const void *rows;
	size_t count;

	EXPECT(psort_mpi_group_new(&own, errand->comm) == -EPERM);
	EXPECT(psort_stream_pull(stream, &rows, &count) == (errand->group->ranks > 1 ? -EPERM : 0));
	psort_stream_free(stream);
	return NULL;
}

static void *sort_aside(void *context)
{
	const struct errand *const errand = context;

	check_range(errand->group, errand->comm, &spilling);
	return NULL;
}

/* MPI may have given a higher level than was asked for. */
static void keeps_to_thread_level(const struct psort_group *group)
{
	struct errand errand = { group };
	struct psort_group *second;
	int level;

	MPI_Query_thread(&level);
	MPI_Comm_dup(MPI_COMM_WORLD, &errand.comm);
	require(!psort_mpi_group_new(&second, MPI_COMM_WORLD));
	require(!pthread_create(&errand.thread, NULL,
				level < MPI_THREAD_SERIALIZED ? be_refused : sort_aside, &errand));
	if (level == MPI_THREAD_MULTIPLE)
		check_range(second, MPI_COMM_WORLD, &spilling);
	pthread_join(errand.thread, NULL);
	check_range(group, MPI_COMM_WORLD, &small);
	psort_mpi_group_free(second);
	MPI_Comm_free(&errand.comm);
}

/* Rank 0 gets the longest message from every rank at once. Only the ends of each are not zero. */
static void exchanges_gigabytes(const struct psort_group *group)
{
	const size_t bytes = ((size_t)1 << 30) - 1;
	struct iovec *const out = empty_parts(group), *const in = empty_parts(group);
	unsigned char *const sent = calloc(1, bytes), *const got =
							      group->rank ?
								      NULL :
								      calloc(group->ranks, bytes);

	require(sent && (got || group->rank));
	sent[0] = sent[bytes - 1] = (unsigned char)(group->rank + 1);
	out[0] = (struct iovec){ sent, bytes };
	for (unsigned i = 0; got && i < group->ranks; i++)
		in[i] = (struct iovec){ got + i * bytes, bytes };
	EXPECT(!group->exchange(out, in, group->context));
	for (unsigned i = 0; got && i < group->ranks; i++)
		EXPECT(got[i * bytes] == i + 1 && got[i * bytes + bytes - 1] == i + 1);
	free(got);
	free(sent);
	free(in);
	free(out);
}

static const struct {
	const char *mode, *what;
	void (*run)(const struct psort_group *group);
} tests[] = {
	{ "funneled", "ranges are the reference's", sorts },
	{ "funneled", "one rank's failure reaches all", spreads_failures },
	{ "funneled", "each half of the ranks sorts alone", sorts_in_halves },
	{ "funneled", "the program's messages stay its own", leaves_other_messages },
	{ "funneled", "bad arguments are refused", refuses_bad_arguments },
	{ "funneled", "one rank's lack of memory reaches all", shares_lack_of_memory },
	{ "funneled", "another thread is refused", keeps_to_thread_level },
	{ "serialized", "another thread sorts", keeps_to_thread_level },
	{ "multiple", "two threads sort at once", keeps_to_thread_level },
	{ "large", "an exchange has more than 2^31 bytes", exchanges_gigabytes },
};

int main(int argc, char **argv)
{
	const char *const mode = argc > 1 ? argv[1] : "funneled";
	const int wanted = !strcmp(mode, "multiple")   ? MPI_THREAD_MULTIPLE :
			   !strcmp(mode, "serialized") ? MPI_THREAD_SERIALIZED :
							 MPI_THREAD_FUNNELED;
	struct psort_group *group;
	int level, number = 0, failures = 0;

	for (size_t i = 0; i < sizeof letters; i++)
		letters[i] = "\0ab\377"[mix(i) % 4];
	EXPECT(psort_mpi_group_new(&group, MPI_COMM_WORLD) == -EINVAL);
	MPI_Init_thread(&argc, &argv, wanted, &level);
	MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
	MPI_Comm_size(MPI_COMM_WORLD, &world_ranks);
	require(level >= wanted && !psort_mpi_group_new(&group, MPI_COMM_WORLD));
	EXPECT((int)group->rank == world_rank && (int)group->ranks == world_ranks);
	for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
		if (strcmp(tests[i].mode, mode) != 0)
			continue;
		tests[i].run(group);

		int own = has_failed, any;

		MPI_Allreduce(&own, &any, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
		if (!world_rank)
			printf("%sok %d - %s\n", any ? "not " : "", ++number, tests[i].what);
		failures += any != 0;
		has_failed = 0;
	}
	if (!world_rank)
		printf("1..%d\n", number);
	psort_mpi_group_free(group);
	MPI_Finalize();
	return failures || psort_mpi_group_new(&group, MPI_COMM_WORLD) != -EINVAL;
}
