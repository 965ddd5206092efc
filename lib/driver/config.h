/* A driver's options: checked, copied, and with every default filled in. */
#ifndef PSI_DRIVER_CONFIG_H
#define PSI_DRIVER_CONFIG_H

#include "executor/pool.h"

#include <psort/driver.h>

#include <stdbool.h>

struct psi_config {
	unsigned workers;
	const struct psi_allocator *allocator; /* the host's, or NULL */
	struct psi_allocator host_allocator;
	struct psi_lender lender;
	bool series;
	bool has_transport; /* without one, the rest is zero */
	struct psort_transport transport;
	char *address;
	const struct psort_codec *codec; /* NULL: whichever fits */
	char **argv;			 /* ends in NULL */
	size_t argc;
	char *program;	   /* its absolute path, or NULL if PATH is searched for argv[0] */
	bool has_launcher; /* argv is the caller's */
	char **hosts;
	size_t host_count;
	size_t io_bytes;
	uint64_t timeout_ms;
};

#define PSI_HOST_ARGUMENT "{host}"

/* Checks and copies the options and their host. given may be NULL. */
int psi_options_copy(struct psort_options *options, struct psort_host *host,
		     const struct psort_options *given);
/* Takes those copies. config starts zeroed, and needs freeing even after a failure. */
int psi_config_init(struct psi_config *config, const struct psort_options *options,
		    const struct psort_host *host);
void psi_config_free(struct psi_config *config);

/* Finds the library's psort-worker. path has room for PATH_MAX bytes. */
int psi_locate_worker(char *path);

#endif
