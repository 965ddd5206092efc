/* What the headers compile into a caller, which must be the same in C11 and in C++17. */
#include <psort/psort.h>

#include <assert.h>
#include <stdio.h>
#include <string.h>

/* These are part of the ABI, but have no type by which abidiff could see them. */
static_assert(PSORT_DESCENDING == 1 && PSORT_FOLD_CASE == 2, "the flags of a key");
static_assert(PSORT_ROWS_ARE_POINTERS == 1, "the flag of an order");
static_assert(PSORT_EOT == 4, "the end of a stream");
static_assert(PSORT_NO_CHUNK + 1 == 0, "an event without a chunk");

struct row {
	struct psort_slice slice;
	char *text;
	const char *constant_text;
	double f64;
	uint64_t u64;
	long long i64;
	float f32;
	struct {
		int32_t i32;
	} inner;
	uint16_t u16;
	int8_t i8;
	bool flag;
	char name[7];
	unsigned char digest[5];
	struct psort_record record;
#ifdef __SIZEOF_INT128__
	__extension__ __int128 i128;
	__extension__ unsigned __int128 u128;
#endif
#if defined(__FLT16_MAX__) && defined(__x86_64__)
	__extension__ _Float16 f16;
#endif
};

/* clang-format off */
#define CASE(member, type, length) \
	{ #member, PSORT_KEY(struct row, member, PSORT_DESCENDING), \
	  { type, PSORT_DESCENDING, offsetof(struct row, member), length } }
/* clang-format on */

static const struct {
	const char *name;
	struct psort_key made;
	struct psort_key wanted;
} cases[] = {
	CASE(slice, PSORT_SLICE, sizeof(struct psort_slice)),
	CASE(text, PSORT_CHAR_POINTER, sizeof(char *)),
	CASE(constant_text, PSORT_CHAR_POINTER, sizeof(char *)),
	CASE(f64, PSORT_FLOAT, 8),
	CASE(u64, PSORT_UINT, 8),
	CASE(i64, PSORT_INT, 8),
	CASE(f32, PSORT_FLOAT, 4),
	CASE(inner.i32, PSORT_INT, 4),
	CASE(u16, PSORT_UINT, 2),
	CASE(i8, PSORT_INT, 1),
	CASE(flag, PSORT_UINT, 1),
	CASE(name, PSORT_CHAR_ARRAY, 7),
	CASE(digest, PSORT_BYTES, 5),
	CASE(record, PSORT_RECORD, 32),
#ifdef __SIZEOF_INT128__
	CASE(i128, PSORT_INT, 16),
	CASE(u128, PSORT_UINT, 16),
#endif
#if defined(__FLT16_MAX__) && defined(__x86_64__)
	CASE(f16, PSORT_FLOAT, 2),
#endif
};

static int checks, failures;

static void report(bool ok, const char *what)
{
	printf("%s %d - %s\n", ok ? "ok" : "not ok", ++checks, what);
	failures += !ok;
}

int main(void)
{
	char pear[] = "pear", fig[] = "fig";
	char *texts[] = { pear, fig };
	const char *constants[] = { pear, NULL, fig };
	int (*const function)(char **, size_t) = psort_sort_strings;

	for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
		report(memcmp(&cases[i].made, &cases[i].wanted, sizeof cases[i].made) == 0,
		       cases[i].name);
	report(psort_sort_strings(texts, 2) == 0 && texts[0] == fig && texts[1] == pear, "char **");
	report(psort_sort_strings(constants, 3) == 0 && constants[0] == fig &&
		       constants[1] == pear && !constants[2],
	       "const char **");
	report(psort_sort_strings(NULL, 0) == 0 && function(NULL, 0) == 0, "no strings");
	printf("1..%d\n", checks);
	return failures > 0;
}
