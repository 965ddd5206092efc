/* Writes the Trace Event Format, which Perfetto and chrome://tracing read. */
#include "timeline.h"

/* The viewer groups threads by process. */
enum { ONE_THREAD = 1, LANES, WORKERS };

static void name_track(FILE *file, const char *kind, int process, unsigned thread, const char *name)
{
	fprintf(file,
		"{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%d,\"tid\":%u,"
		"\"args\":{\"name\":\"%s\"}}",
		kind, process, thread, name);
}

static void name_threads(FILE *file, int process, const char *group, const char *each,
			 unsigned count)
{
	fputs(",\n", file);
	name_track(file, "process", process, 0, group);
	for (unsigned i = 0; i < count; i++) {
		char name[32];

		snprintf(name, sizeof name, "%s %u", each, i);
		fputs(",\n", file);
		name_track(file, "thread", process, i, name);
	}
}

static void write_events(FILE *file, const struct recording *recording, int process)
{
	for (size_t i = 0; i < recording->count; i++) {
		const struct psort_event *const event = &recording->events[i];

		fprintf(file,
			",\n{\"ph\":\"X\",\"name\":\"%s\",\"pid\":%d,\"tid\":%u,\"ts\":%.3f,"
			"\"dur\":%.3f,\"args\":{\"rows\":%zu,\"bytes\":%zu}}",
			phase_styles[event->phase].name,
			event->phase == PSORT_PHASE_WORKER_SORT ? WORKERS : process, event->worker,
			(double)event->start_ns / 1e3,
			(double)(event->end_ns - event->start_ns) / 1e3, event->rows, event->bytes);
	}
}

void write_trace(FILE *file, const struct timeline *timeline)
{
	fputs("{\"traceEvents\":[\n", file);
	name_track(file, "process", ONE_THREAD, 0, "one thread");
	name_threads(file, LANES, "lanes", "lane", timeline->parallel.lanes);
	if (timeline->transport)
		name_threads(file, WORKERS, "workers", "worker", timeline->parallel.lanes);
	write_events(file, &timeline->one_thread, ONE_THREAD);
	write_events(file, &timeline->parallel, LANES);
	fputs("\n]}\n", file);
}
