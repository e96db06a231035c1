/* The contenders that call libtinfer alone, through its public interface. */
#ifndef TINFER_BENCH_OURS_H
#define TINFER_BENCH_OURS_H

#include "measure.h"

tinfer_status status_of(call made);

/* Each run has a context of its own, so threads share nothing. */
contender full_answers(call_list calls);
contender dtypes_alone(call_list calls);

/* Applies one call to lazy tensors, and lets go of its results. */
contender lazy_recording(call_list one);

#endif
