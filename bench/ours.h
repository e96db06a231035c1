/* The contenders that call libtinfer alone, through its public interface. */
#ifndef TINFER_BENCH_OURS_H
#define TINFER_BENCH_OURS_H

#include "measure.h"

tinfer_status status_of(tinfer_context *context, call made);

/* Each run has a context of its own, so threads share nothing. */
contender full_answers(call_list calls);
contender dtypes_alone(call_list calls);

/* `context` holds the calls' symbols. Each repeat starts with no assumptions. */
contender symbolic_answers(tinfer_context *context, call_list calls);

#endif
