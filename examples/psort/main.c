/*
 * The psort command: sort, on libpsort's public headers alone. See psort(1) and psort-mpi(1).
 *
 * The library's stream does the sorting, the spilling and the merging, and owns the threads. The
 * command gives it a feed, which reads and parses, and a sink, which writes:
 *
 *     files -> blocks of whole records -> rows -> stream -> batches of rows -> output
 *      io/     formats/source.c         formats/            modes/writer.c      io/
 *
 * A row only points to its line. Its key is computed from the line when the stream asks for it, by
 * keys/ as sort would, or by tables/ from the values of cells.
 */
#include "cli/arguments.h"
#include "cli/options.h"
#include "cli/ranks.h"
#include "cli/report.h"
#include "formats/share.h"
#include "io/parts.h"
#include "io/system.h"
#include "keys/alphabet.h"
#include "keys/encode.h"
#include "modes/joint.h"
#include "modes/modes.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

/* A file must not take the number of a closed stdin, stdout or stderr. These fail as those did. */
static void fill_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

/* sort itself falls back on the C locale in silence. */
static void take_locale(const struct options *options)
{
	static const char missing[] = "the locale that LC_ALL, LC_* or LANG names is not installed";

	if (alphabet_start(options->locale))
		return;
	if (options->format == TABLE)
		die("%s; locale -a lists those that are", missing);
	if (!options->as_sort)
		report_warning("%s, so bytes decide", missing);
}

/* A launcher need not pass its environment on to other machines. */
static void compare_locales(void)
{
	const char *const own = setlocale(LC_ALL, NULL);
	struct bytes first = { 0 };

	bytes_add(&first, own, strlen(own) + 1);
	ranks_broadcast(&first, 0);
	if (strcmp(own, (const char *)first.data) != 0)
		die("the locale is %s, but on rank 0 it is %s", own, (const char *)first.data);
	free(first.data);
}

static void read_seed(const char *path)
{
	FILE *const file = path ? fopen(path, "r") : NULL;

	if (path ? !file : getentropy(shuffle_seed, sizeof shuffle_seed))
		die("cannot read %s: %s", path ? path : "random bytes", strerror(errno));
	if (file && (fread(shuffle_seed, sizeof shuffle_seed, 1, file) != 1 || fclose(file)))
		die("cannot read %zu random bytes from %s", sizeof shuffle_seed, path);
}

static void seed_shuffle(const struct options *options)
{
	unsigned flags = 0;

	for (size_t i = 0; i < options->key_count; i++)
		flags |= options->keys[i].flags;
	if (!(flags & RANDOM))
		return;
	if (!ranks.own)
		read_seed(options->random_source);

	void *const seeds = ranks_gather(shuffle_seed, sizeof shuffle_seed);

	memcpy(shuffle_seed, seeds, sizeof shuffle_seed);
	free(seeds);
}

/* A check reads one file once, which is work for one rank. */
static void leave_check_to_first(const struct options *options)
{
	const bool is_first = !ranks.own;

	if (options->input_count && names_parts(*options->inputs))
		die("-%c checks one file, so its name cannot have {rank} in it", options->check);
	ranks_end();
	if (!is_first)
		exit(0);
}

int main(int argc, char **argv)
{
	static const struct format *const formats[] = { [LINES] = &lines_format,
							[STRING_RECORDS] = &string_format,
							[BUFFER_RECORDS] = &buffer_format,
							[TABLE] = &table_format };
	const char *const slash = argc ? strrchr(*argv, '/') : NULL;
	const bool as_sort = argc && strcmp(slash ? slash + 1 : *argv, "sort") == 0;
	struct options options;
	struct job job = { &options };

	/* A limit on file size then fails the write, which is reported and undone. */
	signal(SIGXFSZ, SIG_IGN);
	fill_standard_descriptors();
	restrain_malloc();
	report_start(as_sort ? "sort" : ranks.program);
	ranks_start();
	report_mute(ranks.own);
	arguments_parse(&options, argc, argv, as_sort);
	take_locale(&options);
	report_mute(false);
	if (options.locale)
		compare_locales();
	seed_shuffle(&options);
	if (options.check)
		leave_check_to_first(&options);
	inputs_list(&job.inputs, &options, formats[options.format]);
	if (ranks.group)
		share_list(&job.inputs);
	if (options.check) {
		run_check(&job);
	} else {
		joint_open(&job);
		if (options.merge && !options.count)
			run_merge(&job);
		else
			run_sort(&job);
		joint_commit(&job);
	}
	report_clear();
	job_free(&job);
	options_free(&options);
	ranks_end();
	return 0;
}
