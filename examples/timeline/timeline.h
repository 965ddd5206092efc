/* A sort's events, and the two ways to show them. */
#ifndef TIMELINE_H
#define TIMELINE_H

#include <psort/psort.h>

#include <stdio.h>

struct recording {
	struct psort_event *events; /* timed from the sort's start, and without reasons */
	size_t count;
	size_t capacity;
	bool incomplete; /* memory ran out */
	unsigned lanes;
	uint64_t start_ns;
	uint64_t duration_ns;
};

/* The two names are the library's own, so they need no escaping. */
struct timeline {
	size_t rows;
	const char *transport; /* NULL: threads */
	const char *codec;     /* NULL: the default */
	struct recording one_thread;
	struct recording parallel;
};

struct phase_style {
	const char *name;
	const char *colour;
};

enum { PHASE_FIRST = PSORT_PHASE_LOOK, PHASE_LAST = PSORT_PHASE_RETRY };
extern const struct phase_style phase_styles[PHASE_LAST + 1];

/* Sorts a copy of the names. Returns NULL, or why it failed. Free recording->events either way. */
const char *record_sort(struct recording *recording, struct psort_options options,
			const struct psort_record *names, size_t count);

void write_svg(FILE *file, const struct timeline *timeline);
void write_trace(FILE *file, const struct timeline *timeline);

#endif
