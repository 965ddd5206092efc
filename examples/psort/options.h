/* The command line. */
#ifndef COMMAND_OPTIONS_H
#define COMMAND_OPTIONS_H

#include "format.h"

#include <psort/driver.h>

#include <stdbool.h>

struct options {
	const char *input; /* NULL if not given */
	const char *output;
	const struct format *format;
	bool reverse;
	struct psort_options driver;
	const char **hosts; /* the driver's two lists, for free */
	const char **worker_argv;
};

/* Ends the process after --help, --version or a mistake. */
void options_parse(struct options *options, int argc, char **argv);
void options_free(const struct options *options);

#endif
