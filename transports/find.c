/* Finds a built-in transport by its name. */
#include <psort/transport.h>

#include <string.h>

const struct psort_transport *psort_transport_find(const char *name)
{
	const struct psort_transport *const transports[] = { psort_transport_pipe(),
							     psort_transport_file(),
							     psort_transport_socket(),
							     psort_transport_shm(), NULL };

	for (size_t i = 0; name && transports[i]; i++)
		if (strcmp(name, transports[i]->name) == 0)
			return transports[i];
	return NULL;
}
