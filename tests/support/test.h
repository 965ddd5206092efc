/* What every test program shares: cmocka, seeded random numbers, and a way to run. */
#ifndef TESTS_TEST_H
#define TESTS_TEST_H

#include <psort/psort.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/*
 * The body of main: one group a process. Only TAP notices a stray exit(0) or a failed teardown.
 * Never call skip(), and assert on the main thread only.
 */
#define RUN_TESTS(tests) \
	(cmocka_set_message_output(CM_OUTPUT_TAP), cmocka_run_group_tests(tests, NULL, NULL))

/* Asserts that a call of the library gives 0, and shows its message if not. */
#define assert_ok(call)                                                                 \
	do {                                                                            \
		const int result_ = (call);                                             \
		if (result_)                                                            \
			fail_msg("%s gave %d: %s", #call, result_, psort_last_error()); \
	} while (0)

/* As assert_ok, for a call that must fail with this error and these words in its message. */
#define assert_fails(call, error, words)                                                \
	do {                                                                            \
		const int result_ = (call);                                             \
		if (result_ != (error) || !strstr(psort_last_error(), words))           \
			fail_msg("%s gave %d: %s", #call, result_, psort_last_error()); \
	} while (0)

/* Whether PSORT_TEST_BRIEF is set: the build is one of many, or slow, and draws fewer cases. */
static inline bool is_brief(void)
{
	return getenv("PSORT_TEST_BRIEF");
}

static inline size_t cases(size_t usual)
{
	return is_brief() ? (usual + 3) / 4 : usual;
}

/* SplitMix64. The state is any seed. */
static inline uint64_t next_random(uint64_t *state)
{
	uint64_t value = *state += UINT64_C(0x9e3779b97f4a7c15);

	value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
	return value ^ value >> 31;
}

static inline size_t random_below(uint64_t *state, size_t limit)
{
	return (size_t)(next_random(state) % limit);
}

#endif
