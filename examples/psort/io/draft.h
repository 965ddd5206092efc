/* The one draft of a file: it takes its name only when it is whole. Failures give -1 and errno. */
#ifndef COMMAND_DRAFT_H
#define COMMAND_DRAFT_H

#include <sys/types.h>

/* From now on, a process of its own removes a draft's name if this one is killed. */
void draft_want_guard(void);
/* Ends that, since from here on the draft may be all that is left of the file. */
void draft_dismiss_guard(void);
/* Returns its descriptor. The umask or the directory's default ACL applies to mode. */
int draft_open(const char *directory, mode_t mode);
/* Puts it in place of whatever has this path, in the same directory. */
int draft_publish(int fd, const char *path);
/* Gives it its hidden name, if it has none yet. Returns that path, or NULL. */
const char *draft_name(int fd);
/* Lets that name outlast the process. */
void draft_keep(void);
/* Takes away any name that it has. Its descriptor stays open. */
void draft_discard(void);

#endif
