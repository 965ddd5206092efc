/* Reads the command line into the options. */
#ifndef COMMAND_ARGUMENTS_H
#define COMMAND_ARGUMENTS_H

#include "cli/options.h"

/* Ends the process after --help, --version or a mistake. With as_sort, --locale is implied. */
void arguments_parse(struct options *options, int argc, char **argv, bool as_sort);

#endif
