/*
 * Asks an x86 CPU what it has. __builtin_cpu_supports needs a runtime that not every compiler
 * brings.
 */
#ifndef PSI_KERNEL_X86_H
#define PSI_KERNEL_X86_H

#include <cpuid.h>
#include <stdbool.h>

/* The registers that the system must save, as bits of XCR0. */
enum { PSI_SAVES_256 = 0x06, PSI_SAVES_512 = 0xe6 };

/* features are bits of leaf 7's ebx. */
static inline bool psi_x86_has(unsigned features, unsigned saved)
{
	unsigned a, b, c, d;

	if (!__get_cpuid(1, &a, &b, &c, &d) || ~c & (bit_OSXSAVE | bit_POPCNT))
		return false;
	__asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
	return !(~a & saved) && __get_cpuid_count(7, 0, &a, &b, &c, &d) && !(~b & features);
}

#endif
