/* Runs a sort and keeps its events. */
#include "timeline.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Okabe and Ito's colours, which the colour-blind can tell apart, and grey for waiting. */
const struct phase_style phase_styles[] = {
	[PSORT_PHASE_LOOK] = { "look", "#000000" },
	[PSORT_PHASE_SPLIT] = { "split", "#e69f00" },
	[PSORT_PHASE_SORT] = { "sort", "#0072b2" },
	[PSORT_PHASE_ENCODE] = { "encode", "#cc79a7" },
	[PSORT_PHASE_SEND] = { "send", "#f0e442" },
	[PSORT_PHASE_WORKER_SORT] = { "worker sorts", "#56b4e9" },
	[PSORT_PHASE_RECEIVE] = { "wait, receive", "#b8b8b8" },
	[PSORT_PHASE_PLACE] = { "place", "#009e73" },
	[PSORT_PHASE_RETRY] = { "retry", "#d55e00" },
};

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The driver calls this on one thread at a time, so it needs no lock. */
static void observe(const struct psort_event *event, void *context)
{
	struct recording *const recording = context;

	if ((int)event->phase > PHASE_LAST)
		return;
	if (recording->count == recording->capacity) {
		const size_t capacity = 2 * recording->capacity + 1024;
		void *const larger = realloc(recording->events, capacity * sizeof *event);

		if (!larger) {
			recording->incomplete = true;
			return;
		}
		recording->events = larger;
		recording->capacity = capacity;
	}

	struct psort_event *const copy = &recording->events[recording->count++];

	*copy = *event;
	copy->reason = NULL;
	copy->start_ns -= recording->start_ns;
	copy->end_ns -= recording->start_ns;
	if (recording->lanes <= event->worker)
		recording->lanes = event->worker + 1;
}

const char *record_sort(struct recording *recording, struct psort_options options,
			const struct psort_record *names, size_t count)
{
	const struct psort_key key = { .type = PSORT_RECORD, .length = sizeof *names };
	const struct psort_order by = { .row_size = sizeof *names, .keys = &key, .key_count = 1 };
	struct psort_record *const rows = calloc(count, sizeof *rows);
	struct psort_driver *driver;
	static char failure[512];

	if (!rows)
		return "out of memory";
	options.observe = observe;
	options.observe_context = recording;

	int err = psort_driver_new(&driver, &options);

	/* The second run is kept: the first pays for touching the driver's scratch memory. */
	for (int run = 0; run < 2 && !err; run++) {
		memcpy(rows, names, count * sizeof *rows);
		recording->count = 0;
		recording->start_ns = now_ns();
		err = psort_driver_sort(driver, rows, count, &by);
		recording->duration_ns = now_ns() - recording->start_ns;
	}
	snprintf(failure, sizeof failure, "%s", err ? psort_last_error() : "out of memory");
	psort_driver_free(driver);
	free(rows);
	return err || recording->incomplete ? failure : NULL;
}
