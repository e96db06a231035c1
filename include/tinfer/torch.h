/* libtinfer-torch for C: what needs libtorch. No exception leaves these functions, and any thread
 * may call them. C++ backends also want <tinfer/adapter.hpp>. */
#ifndef TINFER_TORCH_H
#define TINFER_TORCH_H

#include <tinfer/lazy.h>

/* A fallback for tinfer_context_set_fallback that asks libtorch's meta device, and ignores `user`.
 * It declines where the meta device has no working kernel.
 *
 * libtorch has one default dtype for all threads. This function and the executor change it for the
 * length of a call that wants another. */
TINFER_API tinfer_status tinfer_torch_meta_fallback(void *user, tinfer_context *context,
                                                    const tinfer_op *op, const tinfer_value *args,
                                                    size_t count, tinfer_result *result);

/* Makes the rules the meta kernels of the operators that have none of their own, for the rest of
 * the process. A second call does nothing. */
TINFER_API tinfer_status tinfer_torch_register_meta_kernels(tinfer_error *error);

#endif
