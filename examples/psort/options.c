/* Turns the command line into a format, two files and a driver's options. */
#include "options.h"

#include "report.h"

#include <psort/psort.h>

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORKERS_MAX = 1024 };

static const char help[] =
	"Usage: psort [OPTION]... [FILE]\n"
	"Sorts FILE, or standard input, by bytes, stably and in parallel.\n"
	"\n"
	"  -o, --output FILE    write to FILE, which may be the input; a failure\n"
	"                       leaves it untouched\n"
	"  -r, --reverse        sort in descending order\n"
	"  --format F           lines (default; as LC_ALL=C sort), string (id|key\n"
	"                       lines) or buffer (32-byte records)\n"
	"  --workers N          use N threads or processes (default: one a CPU or host)\n"
	"  --transport T        threads (default), or worker processes over pipe, file,\n"
	"                       socket or shm\n"
	"  --help, --version\n"
	"\n"
	"With worker processes:\n"
	"  --address A          file: a directory; socket: HOST:PORT to listen on TCP\n"
	"  --codec C            send keys as buffer (up to 27 bytes) or string\n"
	"                       (default: whichever fits)\n"
	"  --worker-arg WORD    one word of the command that starts a worker; repeat it\n"
	"  --hosts A,B,...      the hosts that take turns as the word {host}\n"
	"  --timeout-ms N       replace a worker that is silent so long (default: 60000)\n"
	"\n"
	"The exit status is 0, or 2 after an error. See psort(1).\n";

/* Those from ADDRESS on need worker processes. */
enum {
	FORMAT = 256,
	TRANSPORT,
	WORKERS,
	HELP,
	VERSION,
	ADDRESS,
	CODEC,
	HOSTS,
	WORKER_ARG,
	TIMEOUT
};

static const struct option long_options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "reverse", no_argument, NULL, 'r' },
	{ "format", required_argument, NULL, FORMAT },
	{ "transport", required_argument, NULL, TRANSPORT },
	{ "workers", required_argument, NULL, WORKERS },
	{ "help", no_argument, NULL, HELP },
	{ "version", no_argument, NULL, VERSION },
	{ "address", required_argument, NULL, ADDRESS },
	{ "codec", required_argument, NULL, CODEC },
	{ "hosts", required_argument, NULL, HOSTS },
	{ "worker-arg", required_argument, NULL, WORKER_ARG },
	{ "timeout-ms", required_argument, NULL, TIMEOUT },
	{ 0 },
};

static _Noreturn void print_and_exit(const char *first, const char *second, const char *third)
{
	if (printf("%s%s%s", first, second, third) < 0 || fflush(stdout))
		die("cannot write standard output: %s", strerror(errno));
	quick_exit(0);
}

static uint64_t parse_number(const char *option, const char *text, uint64_t most)
{
	char *end;

	errno = 0;

	const unsigned long long value = strtoull(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || errno || value < 1 || value > most)
		die("%s takes a number from 1 to %" PRIu64 ", not '%s'", option, most, text);
	return value;
}

static const struct format *parse_format(const char *name)
{
	static const struct format *const formats[] = { &lines_format, &string_format,
							&buffer_format, NULL };

	for (const struct format *const *format = formats; *format; format++)
		if (strcmp(name, (*format)->name) == 0)
			return *format;
	die("--format takes lines, string or buffer, not '%s'", name);
}

static size_t list_length(const char *const *list)
{
	size_t length = 0;

	while (list && list[length])
		length++;
	return length;
}

static void append(const char ***list, const char *word)
{
	const size_t length = list_length(*list);

	*list = realloc(*list, (length + 2) * sizeof **list);
	if (!*list)
		die("out of memory");
	(*list)[length] = word;
	(*list)[length + 1] = NULL;
}

static void take_option(struct options *options, int option, char *value)
{
	struct psort_options *const driver = &options->driver;

	switch (option) {
	case 'o':
		if (options->output)
			die("-o is given twice");
		options->output = value;
		break;
	case 'r':
		options->reverse = true;
		break;
	case FORMAT:
		options->format = parse_format(value);
		break;
	case TRANSPORT:
		driver->transport = psort_transport_find(value);
		if (!driver->transport && strcmp(value, "threads") != 0)
			die("--transport takes threads, pipe, file, socket or shm, not '%s'",
			    value);
		break;
	case WORKERS:
		driver->workers = (unsigned)parse_number("--workers", value, WORKERS_MAX);
		break;
	case HELP:
		print_and_exit(help, "", "");
	case VERSION:
		print_and_exit("psort ", psort_version(), "\n");
	case ADDRESS:
		driver->address = value;
		break;
	case CODEC:
		driver->codec = psort_codec_find(value);
		if (!driver->codec)
			die("--codec takes buffer or string, not '%s'", value);
		break;
	case HOSTS:
		while (value)
			append(&options->hosts, strsep(&value, ","));
		break;
	case WORKER_ARG:
		append(&options->worker_argv, value);
		break;
	case TIMEOUT:
		driver->timeout_ms = parse_number("--timeout-ms", value, UINT64_MAX);
		break;
	default:
		die("try 'psort --help'");
	}
}

static bool names_host(const char *const *words)
{
	while (words && *words)
		if (strcmp(*words++, "{host}") == 0)
			return true;
	return false;
}

void options_parse(struct options *options, int argc, char **argv)
{
	const char *for_processes = NULL;

	*options =
		(struct options){ .format = &lines_format, .driver.size = sizeof options->driver };
	for (int option, index = 0;
	     (option = getopt_long(argc, argv, "o:r", long_options, &index)) != -1;) {
		take_option(options, option, optarg);
		if (option >= ADDRESS)
			for_processes = long_options[index].name;
	}
	if (argc - optind > 1)
		die("there is room for one input, but '%s' is a second; join them with cat",
		    argv[optind + 1]);
	if (for_processes && !options->driver.transport)
		die("--%s needs worker processes; add --transport pipe, file, socket or shm",
		    for_processes);
	if (names_host(options->worker_argv) != (options->hosts != NULL))
		die("--hosts and --worker-arg '{host}' need each other");
	options->input = argv[optind];
	options->driver.hosts = options->hosts;
	options->driver.worker_argv = options->worker_argv;
}

void options_free(const struct options *options)
{
	free(options->hosts);
	free(options->worker_argv);
}
