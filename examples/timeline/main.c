/* psort-timeline sorts names, and shows where each lane and worker spent its time. */
#include "names.h"
#include "timeline.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
	"Usage: psort-timeline [OPTION]... > timeline.svg\n"
	"Sorts names on one thread and in parallel, and draws both sorts to one scale.\n"
	"\n"
	"  --rows N        how many names (default: 1100000)\n"
	"  --workers N     how many threads or processes (default: one a CPU)\n"
	"  --transport T   threads (default), pipe, file, socket or shm\n"
	"  --codec C       with a transport: buffer or string\n"
	"  --trace FILE    also write Chrome trace JSON, for Perfetto or chrome://tracing\n";

static _Noreturn void refuse(const char *option, const char *value)
{
	fprintf(stderr, "psort-timeline: %s cannot be '%s'\n%s", option, value, usage);
	exit(2);
}

static unsigned parse_count(const char *option, const char *text)
{
	char *end;
	const long long value = strtoll(text, &end, 10);

	if (*end || value < 1 || value > INT32_MAX)
		refuse(option, text);
	return (unsigned)value;
}

/* Returns the trace's path, or NULL. */
static const char *parse_options(int argc, char **argv, struct timeline *timeline,
				 struct psort_options *options)
{
	static const struct option known[] = {
		{ "rows", required_argument, NULL, 'n' },
		{ "workers", required_argument, NULL, 'w' },
		{ "transport", required_argument, NULL, 't' },
		{ "codec", required_argument, NULL, 'c' },
		{ "trace", required_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	const char *trace_path = NULL;

	for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
		if (option == 'n') {
			timeline->rows = parse_count("--rows", optarg);
		} else if (option == 'w') {
			options->workers = parse_count("--workers", optarg);
		} else if (option == 't') {
			options->transport = psort_transport_find(optarg);
			timeline->transport = options->transport ? optarg : NULL;
			if (!options->transport && strcmp(optarg, "threads") != 0)
				refuse("--transport", optarg);
		} else if (option == 'c') {
			options->codec = psort_codec_find(optarg);
			timeline->codec = optarg;
			if (!options->codec)
				refuse("--codec", optarg);
		} else if (option == 'j') {
			trace_path = optarg;
		} else {
			fputs(usage, option == 'h' ? stdout : stderr);
			exit(option == 'h' ? 0 : 2);
		}
	}
	if (optind < argc)
		refuse("an argument", argv[optind]);
	return trace_path;
}

/* Writes the file and closes it. Returns whether that worked. */
static bool save(FILE *file, const char *name, void (*print)(FILE *, const struct timeline *),
		 const struct timeline *timeline)
{
	if (file) {
		print(file, timeline);

		const bool failed = ferror(file);

		if (fclose(file) == 0 && !failed)
			return true;
	}
	fprintf(stderr, "psort-timeline: cannot write %s: %s\n", name, strerror(errno));
	return false;
}

int main(int argc, char **argv)
{
	const struct psort_options one_thread = { .size = sizeof one_thread, .workers = 1 };
	struct psort_options options = { .size = sizeof options };
	struct timeline timeline = { .rows = 1100000 };
	const char *const trace_path = parse_options(argc, argv, &timeline, &options);
	struct psort_record *const names = make_names(timeline.rows, 1);
	const char *failure = names ? NULL : "out of memory";

	if (!failure)
		failure = record_sort(&timeline.parallel, options, names, timeline.rows);
	if (!failure)
		failure = record_sort(&timeline.one_thread, one_thread, names, timeline.rows);
	if (failure)
		fprintf(stderr, "psort-timeline: %s\n", failure);

	const bool saved =
		!failure && save(stdout, "standard output", write_svg, &timeline) &&
		(!trace_path || save(fopen(trace_path, "w"), trace_path, write_trace, &timeline));

	free(timeline.one_thread.events);
	free(timeline.parallel.events);
	free(names);
	return !saved;
}
