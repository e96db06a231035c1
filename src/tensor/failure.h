/* What a failed call costs, and who is told. All of this needs the trace's lock. */
#ifndef TINFER_TENSOR_FAILURE_H
#define TINFER_TENSOR_FAILURE_H

#include "tensor/trace.h"

/* The trace holds it until a caller is given it. */
failure *new_failure(tinfer_trace *trace, const pending_call *call, const tinfer_error *error);
void release_failure(failure *released);

/* The first failure that keeps the call from running, or null. */
failure *failure_before(const pending_call *call);

/* Whether a caller had been given the failure by the time that the call was made. */
bool was_told_before(const failure *cause, const pending_call *call);

/* From now on `cause` stands for all that spoiled the call's storages, and goes with its writes. */
void blame(tinfer_trace *trace, failure *cause, const pending_call *call);

/* After a call has run: what it wrote rests on any write that its inputs have lost. */
void pass_on_lost_writes(const pending_call *call);

/* Takes null for none. */
void set_failure(tinfer_storage *storage, failure *cause);

/* What asking for the storage must give, or null. */
failure *failure_to_tell(const tinfer_storage *storage);

tinfer_status tell_failure(tinfer_trace *trace, failure *told, tinfer_error *error);

#endif
