/* Gives a regular file that exists the content of the draft. A failure ends the process. */
#ifndef COMMAND_REPLACE_H
#define COMMAND_REPLACE_H

struct replacement {
	const char *name; /* for messages */
	const char *path; /* to rename the draft to, or NULL if it does not lie beside the file */
	int draft_fd;	  /* whose content is on disk */
	int old_fd;	  /* open for writing */
};

void replace(const struct replacement *files);

#endif
