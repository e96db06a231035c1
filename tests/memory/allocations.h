/* The tests in this folder link the static archives, with the allocator's functions wrapped. */
#ifndef TINFER_TESTS_ALLOCATIONS_H
#define TINFER_TESTS_ALLOCATIONS_H

#include "support/values.h"

size_t allocations_so_far(void);

/* Runs `scenario` with its first allocation failing, then its second, and so on until none fails.
 * It must free what it made, and give TINFER_NO_MEMORY after a failure and TINFER_OK otherwise. */
void fail_each_allocation(tinfer_status (*scenario)(void));

#endif
