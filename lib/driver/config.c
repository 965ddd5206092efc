/* Checks and copies a driver's options. */
#include "driver/config.h"

#include "os/error.h"
#include "os/file.h"
#include "os/machine.h"
#include "os/sized.h"
#include "protocol/link.h"

#include <errno.h>
#include <limits.h>

enum { IO_BYTES_DEFAULT = 1 << 20 };

/* A worker keeps up to 5 descriptors, and needs the others only while it starts. */
enum { DESCRIPTORS_PER_WORKER = 11 };

static size_t list_length(const char *const *list)
{
	size_t length = 0;

	while (list && list[length])
		length++;
	return length;
}

/* The strings follow the pointers in one allocation. */
static int copy_list(const struct psi_allocator *allocator, char ***to, size_t *count,
		     const char *const *from)
{
	size_t bytes = sizeof *from, length = 0;

	for (; from && from[length]; length++)
		bytes += sizeof *from + strlen(from[length]) + 1;
	*count = length;
	*to = psi_allocate(allocator, bytes, 1);
	if (!*to)
		return -ENOMEM;

	char *text = (char *)(*to + length + 1);

	for (size_t i = 0; i < length; i++) {
		(*to)[i] = text;
		text = stpcpy(text, from[i]) + 1;
	}
	return 0;
}

static const char *option_needing_transport(const struct psort_options *options)
{
	const struct {
		bool set;
		const char *name;
	} uses[] = {
		{ options->dispatch, "dispatch" },     { options->address, "address" },
		{ options->codec, "codec" },	       { options->hosts, "hosts" },
		{ options->io_bytes, "io_bytes" },     { options->worker_argv, "worker_argv" },
		{ options->timeout_ms, "timeout_ms" },
	};

	for (size_t i = 0; i < PSI_COUNT(uses); i++)
		if (uses[i].set)
			return uses[i].name;
	return NULL;
}

static int check_launcher(const struct psort_options *options)
{
	bool takes_host = false;

	if (options->worker_argv && !options->worker_argv[0])
		return psi_fail(-EINVAL, "worker_argv is empty");
	if (options->hosts && !options->hosts[0])
		return psi_fail(-EINVAL, "hosts is empty");
	for (const char *const *word = options->worker_argv; word && *word; word++)
		takes_host |= strcmp(*word, PSI_HOST_ARGUMENT) == 0;
	if (takes_host != (options->hosts != NULL))
		return psi_fail(-EINVAL, "hosts and an argument \"" PSI_HOST_ARGUMENT
					 "\" in worker_argv need each other");
	for (const char *const *host = options->hosts; host && *host; host++)
		if (**host == '-' || !**host)
			return psi_fail(-EINVAL, "the host name \"%s\" is empty or starts with '-'",
					*host);
	return 0;
}

static int check(const struct psort_options *options)
{
	const char *const idle = options->transport ? NULL : option_needing_transport(options);

	if (options->workers > PSI_LANES_MAX ||
	    (!options->workers && list_length(options->hosts) > PSI_LANES_MAX))
		return psi_fail(-EINVAL, "a driver has at most %d workers", PSI_LANES_MAX);
	if ((unsigned)options->dispatch > PSORT_DISPATCH_SERIES)
		return psi_fail(-EINVAL, "dispatch has the unknown value %d",
				(int)options->dispatch);
	if (idle)
		return psi_fail(-EINVAL, "the option %s needs a transport", idle);
	if (options->observe_context && !options->observe)
		return psi_fail(-EINVAL, "the option observe_context needs observe");
	return check_launcher(options);
}

/* A worker may be replaced after the host has changed its directory. */
static int take_command(struct psi_config *config, const char *const *argv)
{
	char path[PATH_MAX];
	const bool is_searched = config->has_launcher && !strchr(*argv, '/');
	int err = copy_list(config->allocator, &config->argv, &config->argc, argv);

	if (err || is_searched)
		return err;
	err = psi_absolute_path(path, *argv);
	if (err)
		return err;
	config->program = psi_copy_text(config->allocator, path);
	return config->program ? 0 : -ENOMEM;
}

static unsigned default_workers(const struct psi_config *config)
{
	if (config->host_count)
		return (unsigned)config->host_count;

	const unsigned lanes = config->lender.submit ? psi_lent_lanes() : psi_default_lanes();

	if (!config->has_transport)
		return lanes;
	return (unsigned)psi_max(1, psi_count_free_fds((size_t)lanes * DESCRIPTORS_PER_WORKER) /
					    DESCRIPTORS_PER_WORKER);
}

static int take_transport(struct psi_config *config, const struct psort_options *options)
{
	char path[PATH_MAX];
	const char *const own_argv[] = { path, NULL };
	int err = psi_transport_copy(&config->transport, options->transport);

	if (err)
		return err;
	config->has_transport = true;
	config->series = options->dispatch == PSORT_DISPATCH_SERIES;
	config->codec = options->codec;
	config->timeout_ms = options->timeout_ms ? options->timeout_ms : PSI_TIMEOUT_DEFAULT_MS;
	config->io_bytes = options->io_bytes ? options->io_bytes : config->transport.io_bytes;
	if (!config->io_bytes)
		config->io_bytes = IO_BYTES_DEFAULT;
	if (config->io_bytes > PSI_IO_BYTES_MAX)
		return psi_fail(-EINVAL, "io_bytes is %zu, over the limit of %d", config->io_bytes,
				PSI_IO_BYTES_MAX);
	if (options->address && !config->transport.open)
		return psi_fail(-EINVAL, "the %s transport takes no address",
				config->transport.name);
	if (options->address &&
	    !(config->address = psi_copy_text(config->allocator, options->address)))
		return -ENOMEM;
	config->has_launcher = options->worker_argv;
	if (!options->worker_argv)
		err = psi_locate_worker(path);
	if (!err)
		err = take_command(config, options->worker_argv ? options->worker_argv : own_argv);
	return err ? err :
		     copy_list(config->allocator, &config->hosts, &config->host_count,
			       options->hosts);
}

int psi_options_copy(struct psort_options *options, struct psort_host *host,
		     const struct psort_options *given)
{
	*options = (struct psort_options){ 0 };
	*host = (struct psort_host){ 0 };

	int err = given ? psi_copy_sized(options, sizeof *options, given, "psort_options") : 0;

	if (!err && options->host)
		err = psi_copy_sized(host, sizeof *host, options->host, "psort_host");
	if (!err && !host->allocate != !host->release)
		err = psi_fail(-EINVAL, "a host's allocate and release need each other");
	return err ? err : check(options);
}

int psi_config_init(struct psi_config *config, const struct psort_options *options,
		    const struct psort_host *host)
{
	config->host_allocator =
		(struct psi_allocator){ host->allocate, host->release, host->context };
	config->allocator = host->allocate ? &config->host_allocator : NULL;
	config->lender = (struct psi_lender){ host->submit, host->context };

	const int err = options->transport ? take_transport(config, options) : 0;

	config->workers = options->workers ? options->workers : default_workers(config);
	return err;
}

void psi_config_free(struct psi_config *config)
{
	psi_release(config->address);
	psi_release(config->program);
	psi_release(config->argv);
	psi_release(config->hosts);
}
