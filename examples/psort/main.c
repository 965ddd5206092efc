/* The psort command: sort, on libpsort's public headers alone. See psort(1). */
#include "cli/arguments.h"
#include "cli/options.h"
#include "cli/report.h"
#include "io/system.h"
#include "keys/alphabet.h"
#include "keys/encode.h"
#include "modes/modes.h"

#include <errno.h>
#include <fcntl.h>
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

static void seed_shuffle(const struct options *options)
{
	const char *const path = options->random_source;
	unsigned flags = 0;

	for (size_t i = 0; i < options->key_count; i++)
		flags |= options->keys[i].flags;
	if (!(flags & RANDOM))
		return;

	FILE *const file = path ? fopen(path, "r") : NULL;

	if (path ? !file : getentropy(shuffle_seed, sizeof shuffle_seed))
		die("cannot read %s: %s", path ? path : "random bytes", strerror(errno));
	if (file && (fread(shuffle_seed, sizeof shuffle_seed, 1, file) != 1 || fclose(file)))
		die("cannot read %zu random bytes from %s", sizeof shuffle_seed, path);
}

static bool is_input(const void *inputs, int fd)
{
	return inputs_include(inputs, fd);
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
	report_start(as_sort ? "sort" : "psort");
	arguments_parse(&options, argc, argv, as_sort);
	take_locale(&options);
	seed_shuffle(&options);
	inputs_list(&job.inputs, &options, formats[options.format]);
	if (options.check) {
		run_check(&job);
	} else {
		output_open(&job.output, &(struct output_options){
						 options.output,
						 options.directories ? *options.directories : NULL,
						 is_input, &job.inputs, !as_sort });
		job.inputs.parser.header.destination = &job.output;
		if (options.merge && !options.count)
			run_merge(&job);
		else
			run_sort(&job);
		output_commit(&job.output);
	}
	report_clear();
	job_free(&job);
	options_free(&options);
	return 0;
}
