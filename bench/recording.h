/* The contenders that apply calls to lazy tensors. They hold all results, so that each call stays
 * pending, and let go of them after the last. No kernel runs. */
#ifndef TINFER_BENCH_RECORDING_H
#define TINFER_BENCH_RECORDING_H

#include "measure.h"

contender lazy_recording(call_list calls);

/* For calls that write to their arguments: the trace is flushed between repeats, untimed. */
contender lazy_recording_with_writes(call_list calls);

#endif
