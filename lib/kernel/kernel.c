/* Chooses the kernel, once in each process. */
#include "kernel/kernel.h"

#include "os/system.h"

#include <stdatomic.h>

const struct psi_kernel *const psi_kernels[] = {
#if defined(__x86_64__)
	&psi_kernel_avx512, &psi_kernel_avx2,
#elif defined(__AARCH64EL__)
	&psi_kernel_neon,
#endif
	&psi_kernel_portable, NULL
};

const struct psi_kernel *_Atomic psi_chosen_kernel;

const struct psi_kernel *psi_choose_kernel(void)
{
	const char *const wanted = psi_trusted_variable("PSORT_KERNEL");
	const struct psi_kernel *chosen = NULL;

	for (const struct psi_kernel *const *kernel = psi_kernels; *kernel; kernel++)
		if ((*kernel)->usable() &&
		    (!chosen || (wanted && strcmp(wanted, (*kernel)->name) == 0)))
			chosen = *kernel;
	psi_chosen_kernel = chosen;
	return chosen;
}
