/* Reads the command line, and refuses options that contradict each other. */
#include "cli/arguments.h"

#include "cli/bytes.h"
#include "cli/help.h"
#include "cli/keys.h"
#include "cli/operands.h"
#include "cli/ranks.h"
#include "cli/report.h"
#include "cli/values.h"

#include <psort/psort.h>

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORKERS_MAX = 1024 };

/* After the first '-', getopt_long keeps the words in order, and returns OPERAND for the others. */
static const char short_options[] = "-" SORT_LETTERS "cCk:mo:sS:t:T:uy:z";
enum { OPERAND = 1 };

/* Those from ADDRESS on need worker processes. */
enum {
	BATCH_SIZE = 256,
	CHECK,
	COMMENT,
	COMPRESS,
	COUNT_TIES,
	DATES,
	DEBUG,
	FILES0_FROM,
	FORMAT,
	HEADER,
	HELP,
	LIMIT,
	LOCALE,
	PARALLEL,
	RANDOM_SOURCE,
	READ_CSV,
	READ_TSV,
	SHOW_VERSION,
	SORT,
	TRANSPORT,
	WORKERS,
	ADDRESS,
	CODEC,
	HOSTS,
	TIMEOUT,
	WORKER_ARG
};

static const struct option long_options[] = {
	{ "batch-size", required_argument, NULL, BATCH_SIZE },
	{ "buffer-size", required_argument, NULL, 'S' },
	{ "check", optional_argument, NULL, CHECK },
	{ "compress-program", required_argument, NULL, COMPRESS },
	{ "debug", no_argument, NULL, DEBUG },
	{ "dictionary-order", no_argument, NULL, 'd' },
	{ "field-separator", required_argument, NULL, 't' },
	{ "files0-from", required_argument, NULL, FILES0_FROM },
	{ "general-numeric-sort", no_argument, NULL, 'g' },
	{ "help", no_argument, NULL, HELP },
	{ "human-numeric-sort", no_argument, NULL, 'h' },
	{ "ignore-case", no_argument, NULL, 'f' },
	{ "ignore-leading-blanks", no_argument, NULL, 'b' },
	{ "ignore-nonprinting", no_argument, NULL, 'i' },
	{ "key", required_argument, NULL, 'k' },
	{ "merge", no_argument, NULL, 'm' },
	{ "month-sort", no_argument, NULL, 'M' },
	{ "numeric-sort", no_argument, NULL, 'n' },
	{ "output", required_argument, NULL, 'o' },
	{ "parallel", required_argument, NULL, PARALLEL },
	{ "random-sort", no_argument, NULL, 'R' },
	{ "random-source", required_argument, NULL, RANDOM_SOURCE },
	{ "reverse", no_argument, NULL, 'r' },
	{ "sort", required_argument, NULL, SORT },
	{ "stable", no_argument, NULL, 's' },
	{ "temporary-directory", required_argument, NULL, 'T' },
	{ "unique", no_argument, NULL, 'u' },
	{ "version", no_argument, NULL, SHOW_VERSION },
	{ "version-sort", no_argument, NULL, 'V' },
	{ "zero-terminated", no_argument, NULL, 'z' },
	/* Those that sort does not have. */
	{ "address", required_argument, NULL, ADDRESS },
	{ "codec", required_argument, NULL, CODEC },
	{ "comment", required_argument, NULL, COMMENT },
	{ "count", no_argument, NULL, COUNT_TIES },
	{ "csv", no_argument, NULL, READ_CSV },
	{ "dates", required_argument, NULL, DATES },
	{ "format", required_argument, NULL, FORMAT },
	{ "header", optional_argument, NULL, HEADER },
	{ "hosts", required_argument, NULL, HOSTS },
	{ "limit", required_argument, NULL, LIMIT },
	{ "locale", no_argument, NULL, LOCALE },
	{ "timeout-ms", required_argument, NULL, TIMEOUT },
	{ "transport", required_argument, NULL, TRANSPORT },
	{ "tsv", no_argument, NULL, READ_TSV },
	{ "worker-arg", required_argument, NULL, WORKER_ARG },
	{ "workers", required_argument, NULL, WORKERS },
	/* Abbreviations that sort takes, and that those would make ambiguous. */
	{ "co", required_argument, NULL, COMPRESS },
	{ "com", required_argument, NULL, COMPRESS },
	{ "he", no_argument, NULL, HELP },
	{ "t", required_argument, NULL, 'T' },
	{ 0 },
};

/* What has its effect only once all options are known. */
static struct {
	const char **keys;
	const char **hosts;
	const char **worker_argv;
} given;

static _Noreturn void print_and_exit(const char *first, const char *second, const char *third)
{
	if (!ranks.own && (printf("%s%s%s", first, second, third) < 0 || fflush(stdout)))
		die("cannot write standard output: %s", strerror(errno));
	ranks_end();
	exit(0);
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

	*list = resize(*list, length + 2, sizeof **list);
	(*list)[length] = word;
	(*list)[length + 1] = NULL;
}

static void set_once(const char **place, const char *option, const char *value)
{
	if (*place && strcmp(*place, value) != 0)
		die("%s is given twice", option);
	*place = value;
}

static void set_check(struct options *options, char letter)
{
	if (options->check && options->check != letter)
		die("-c and -C exclude each other");
	options->check = letter;
}

static void take_driver_option(struct options *options, int option, char *value)
{
	struct psort_options *const driver = &options->driver;

	switch (option) {
	case PARALLEL: /* sort takes any number */
		driver->workers = (unsigned)least(
			(size_t)parse_number("--parallel", value, 1, SIZE_MAX), WORKERS_MAX);
		break;
	case WORKERS:
		driver->workers = (unsigned)parse_number("--workers", value, 1, WORKERS_MAX);
		break;
	case TRANSPORT:
		driver->transport = psort_transport_find(value);
		if (!driver->transport && strcmp(value, "threads") != 0)
			die("--transport takes threads, pipe, file, socket or shm, not '%s'",
			    value);
		break;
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
			append(&given.hosts, strsep(&value, ","));
		break;
	case WORKER_ARG:
		append(&given.worker_argv, value);
		break;
	case TIMEOUT:
		driver->timeout_ms = parse_number("--timeout-ms", value, 1, UINT64_MAX);
		break;
	default:
		die("try 'psort --help'");
	}
}

static void take_long_option(struct options *options, int option, char *value)
{
	static const char *const checks[] = { "diagnose-first", "quiet", "silent", NULL };
	static const char *const formats[] = { "lines", "string", "buffer", NULL };
	static const char *const dates[] = { "dmy", "mdy", NULL };
	static const char *const orders[] = {
		"general-numeric", "human-numeric", "month", "numeric", "random", "version", NULL
	};

	switch (option) {
	case BATCH_SIZE:
		options->merged_max_files =
			(size_t)parse_number("--batch-size", value, 2, SIZE_MAX);
		break;
	case CHECK:
		set_check(options, value && parse_word("--check", value, checks) ? 'C' : 'c');
		break;
	case COMMENT:
		if (!*value)
			die("--comment needs the text that a comment starts with");
		set_once(&options->comment, "--comment", value);
		break;
	case COMPRESS:
		set_once(&options->compressor, "--compress-program", value);
		break;
	case COUNT_TIES:
		options->count = options->unique = options->stable = true;
		break;
	case DATES:
		options->date_order = (enum date_order)parse_word("--dates", value, dates);
		break;
	case DEBUG:
		options->debug = true;
		break;
	case FILES0_FROM:
		options->input_list = value;
		break;
	case FORMAT:
		options->format = (enum format_name)parse_word("--format", value, formats);
		break;
	case HEADER:
		options->header_given = true;
		options->header_lines =
			value ? (size_t)parse_number("--header", value, 0, SIZE_MAX) : 1;
		break;
	case HELP:
		print_and_exit(help, ranks.group ? mpi_help : "", "");
	case LIMIT:
		options->limit = parse_number("--limit", value, 0, UINT64_MAX);
		break;
	case LOCALE:
		options->locale = true;
		break;
	case RANDOM_SOURCE:
		set_once(&options->random_source, "--random-source", value);
		break;
	case READ_CSV:
	case READ_TSV:
		if (options->syntax == (option == READ_CSV ? TSV : CSV))
			die("--csv and --tsv exclude each other");
		options->syntax = option == READ_CSV ? CSV : TSV;
		break;
	case SHOW_VERSION:
		print_and_exit("psort ", psort_version(), "\n");
	case SORT:
		options->flags |= keydef_letter("ghMnRV"[parse_word("--sort", value, orders)]);
		break;
	default:
		take_driver_option(options, option, value);
	}
}

static void take_option(struct options *options, int option, char *value)
{
	switch (option) {
	case 'c':
	case 'C':
		set_check(options, (char)option);
		break;
	case 'k':
		append(&given.keys, value);
		break;
	case 'm':
		options->merge = true;
		break;
	case 'o':
		set_once(&options->output, "-o", value);
		break;
	case 'S':
		options->memory_bytes = greatest(options->memory_bytes, parse_size(value));
		break;
	case 's':
	case 'u':
		options->stable = true;
		options->unique |= option == 'u';
		break;
	case 'T':
		if (*value)
			append(&options->directories, value);
		break;
	case 't':
		if (options->separator >= 0 && options->separator != parse_separator(value))
			die("-t is given twice");
		options->separator = parse_separator(value);
		break;
	case 'z':
		options->terminator = '\0';
		break;
	default:
		if (keydef_letter(option))
			options->flags |= keydef_letter(option);
		else
			take_long_option(options, option, value);
	}
}

static void check_format(struct options *options)
{
	if (options->syntax && (options->format != LINES || !options->terminator))
		die("--csv and --tsv go with neither --format nor -z");
	if (options->syntax && options->separator > 0 && strchr("\"\r\n", options->separator))
		die("a quote or a line end cannot separate the cells of a table");
	if (options->syntax == TSV && options->separator < 0)
		options->separator = '\t';
	if (options->format != LINES &&
	    (given.keys || options->flags & ~(unsigned)REVERSE || options->separator >= 0 ||
	     options->header_lines || options->comment || !options->terminator || options->locale))
		die("records sort by the bytes of their key; only -r and -u change that order");
	if (options->syntax)
		options->format = TABLE;
}

static void check_mode(const struct options *options)
{
	if (options->input_list && options->input_count)
		die("--files0-from names the inputs, so '%s' cannot be one", *options->inputs);
	if (options->check && (options->output || options->limit != UINT64_MAX))
		die("-%c writes nothing, so it takes neither -o nor --limit", options->check);
	if (options->debug && options->as_sort && (options->check || options->output))
		die("--debug goes with none of -c, -C and -o");
	if (options->count && (options->check || options->format == STRING_RECORDS ||
			       options->format == BUFFER_RECORDS))
		die("--count goes with none of -c, -C and --format");
}

static bool names_host(const char *const *words)
{
	while (words && *words)
		if (strcmp(*words++, "{host}") == 0)
			return true;
	return false;
}

static void take_operand(struct options *options, char *word, const char *next)
{
	bool takes_next;
	const char *const key = operand_as_key(word, next, &takes_next);

	if (key)
		append(&given.keys, key);
	else
		operand_add(options, word);
	optind += takes_next;
}

/* Returns the name of an option that needs worker processes, or NULL. */
static const char *take_words(struct options *options, int argc, char **argv)
{
	const char *for_processes = NULL;

	for (int index = 0; optind < argc;) {
		if (operand_is_forced(options, argv[optind], argv[optind + 1])) {
			operand_add(options, argv[optind++]);
			continue;
		}

		const int option = getopt_long(argc, argv, short_options, long_options, &index);

		if (option == -1)
			break;
		if (option == OPERAND)
			take_operand(options, optarg, argv[optind]);
		else if (option != 'y')
			take_option(options, option, optarg);
		else if (optarg == argv[optind - 1] && optarg[strspn(optarg, "0123456789")])
			optind--; /* -y does nothing, and takes the next word only if a number */
		if (option >= ADDRESS)
			for_processes = long_options[index].name;
	}
	while (optind < argc)
		operand_add(options, argv[optind++]);
	return for_processes;
}

void arguments_parse(struct options *options, int argc, char **argv, bool as_sort)
{
	*options = options_default();
	options->as_sort = as_sort;

	const char *const for_processes = take_words(options, argc, argv);

	if (for_processes && !options->driver.transport)
		die("--%s needs worker processes; add --transport pipe, file, socket or shm",
		    for_processes);
	if (names_host(given.worker_argv) != (given.hosts != NULL))
		die("--hosts and --worker-arg '{host}' need each other");
	options->driver.hosts = given.hosts;
	options->driver.worker_argv = given.worker_argv;
	check_format(options);
	check_mode(options);
	keys_make(options, given.keys, list_length(given.keys));
	options->locale |= as_sort;
}
