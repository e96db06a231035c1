/* Contenders for the scaling from one thread to two. */
#ifndef TINFER_BENCH_THREADS_H
#define TINFER_BENCH_THREADS_H

#include "measure.h"

/* Two threads share the repeats of `alone`, which must outlive the result. */
contender on_two_threads(const char *name, contender *alone);

/* A step of arithmetic for each call, which touches no memory. It shows what the machine gives two
 * threads: two virtual CPUs are at times one core. */
contender idle_sums(call_list calls);

#endif
