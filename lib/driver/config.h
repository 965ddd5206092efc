/* A driver's options: checked, copied, and with every default filled in. */
#ifndef PSI_DRIVER_CONFIG_H
#define PSI_DRIVER_CONFIG_H

#include <psort/driver.h>

#include <stdbool.h>

struct psi_config {
	unsigned workers;
	bool series;
	bool has_transport; /* without one, the fields up to observe are zero */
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
	void (*observe)(const struct psort_event *event, void *context);
	void *observe_context;
};

#define PSI_HOST_ARGUMENT "{host}"

/* config starts zeroed, and needs freeing even after a failure. options may be NULL. */
int psi_config_init(struct psi_config *config, const struct psort_options *options);
void psi_config_free(struct psi_config *config);

/* Finds the library's psort-worker. path has room for PATH_MAX bytes. */
int psi_locate_worker(char *path);

#endif
