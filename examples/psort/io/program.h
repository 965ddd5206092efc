/* Runs a filter such as gzip between a file and a pipe. A failure ends the process. */
#ifndef COMMAND_PROGRAM_H
#define COMMAND_PROGRAM_H

#include <stdbool.h>
#include <sys/types.h>

struct program {
	const char *name;      /* looked for in PATH */
	const char *file_name; /* for messages */
	bool writes_file;      /* and we write to the pipe; or else both read */
	pid_t pid;	       /* 0 unless it runs */
	int pipe_fd;	       /* -1 if the caller has closed it */
};

/*
 * Starts it with one option or NULL. file_fd becomes its stdin or stdout, and stays the caller's
 * too.
 */
void program_start(struct program *program, const char *option, int file_fd);
/* Closes the pipe, waits for the program, and checks that it succeeded. */
void program_finish(struct program *program);
/* Ends it, if it runs, when the rest of its work is not wanted. */
void program_stop(struct program *program);

#endif
