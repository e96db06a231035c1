/* Handing one pending call to the executor. These need the trace's lock. */
#ifndef TINFER_TENSOR_RUN_H
#define TINFER_TENSOR_RUN_H

#include "tensor/trace.h"

/* Runs a call that waits for no other, and keeps its failure with its storages. After
 * TINFER_NO_MEMORY or TINFER_INTERRUPTED the call is still pending. */
tinfer_status run_call(tinfer_trace *trace, pending_call *call);

/* The same for a call of which only the draws are needed yet. */
tinfer_status rehearse_call(tinfer_trace *trace, pending_call *call);

#endif
