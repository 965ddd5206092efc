/* The step of a merge, without a branch. */
#ifndef PSI_MERGE_TAKE_H
#define PSI_MERGE_TAKE_H

#include "os/base.h"

/* Returns *if_after or *otherwise, as result is over 0 or not, and moves that one by step. */
PSI_INLINE const unsigned char *psi_take(int result, const unsigned char **if_after,
					 const unsigned char **otherwise, ptrdiff_t step)
{
	const unsigned char *source = *otherwise;

#ifdef __x86_64__
	/* Compilers make a branch of three conditionals, and arithmetic lengthens the chain. */
	__asm__("test %3, %3; cmovg %1, %0; cmovg %4, %1; cmovle %5, %2"
		: "+&r"(source), "+&r"(*if_after), "+&r"(*otherwise)
		: "r"(result), "r"((uintptr_t)*if_after + (uintptr_t)step),
		  "r"((uintptr_t)*otherwise + (uintptr_t)step)
		: "cc");
#else
	source = result > 0 ? *if_after : source;
	*if_after += step * (result > 0);
	*otherwise += step * (result <= 0);
#endif
	return source;
}

#endif
