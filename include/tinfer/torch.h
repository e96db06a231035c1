/* libtinfer-torch for C: what needs libtorch. No exception leaves these functions, and any thread
 * may call them. C++ backends also want <tinfer/adapter.hpp>. */
#ifndef TINFER_TORCH_H
#define TINFER_TORCH_H

#include <tinfer/lazy.h>

/* A fallback for tinfer_context_set_fallback that asks libtorch's meta device, and ignores `user`.
 * It declines where the meta device has no working kernel.
 *
 * libtorch has one default dtype for all threads. This function changes it for the length of
 * a call whose context has another. */
TINFER_API tinfer_status tinfer_torch_meta_fallback(void *user, tinfer_context *context,
                                                    const tinfer_op *op, const tinfer_value *args,
                                                    size_t count, tinfer_result *result);

/* Makes the rules libtorch's meta kernels, for all threads. What they decline goes to the kernels
 * that were there before. A second call does nothing.
 *
 * As with any registration, no other thread may be inside a call on meta tensors meanwhile. */
TINFER_API tinfer_status tinfer_torch_register_meta_kernels(tinfer_error *error);

/* Puts libtorch's own kernels back, if they are not. */
TINFER_API void tinfer_torch_unregister_meta_kernels(void);

/* Makes those kernels behave as `target` does, spelled as <tinfer/target.h> tells. A null one, as
 * at first, gives the CPU's results and rejects only what no device would accept. */
TINFER_API tinfer_status tinfer_torch_set_meta_target(const char *target, tinfer_error *error);

typedef enum tinfer_meta_counter {
    TINFER_META_RULE = 0,    /* calls that a rule answered or rejected */
    TINFER_META_FALLBACK = 1 /* calls that went to PyTorch's own code */
} tinfer_meta_counter;

/* Of the calls on meta and fake tensors since the process began; 0 for an unknown counter. */
TINFER_API uint64_t tinfer_torch_meta_count(tinfer_meta_counter counter);

/* A static executor that runs calls on libtorch's CPU kernels. Its buffers are c10::StorageImpls,
 * and its generators c10::GeneratorImpls.
 *
 * It checks each result against the promise. Another dtype or size fails the call. Other strides
 * are mended by a copy, with one of libtorch's warnings. */
TINFER_API const tinfer_executor *tinfer_torch_executor(void);

/* Static hooks for a trace with that executor. With them a call runs under the settings that
 * libtorch had when it was recorded, and a large random tensor takes no memory until it is needed.
 *
 * Most of libtorch's settings are for all threads. Call tinfer_trace_settle before changing one, or
 * the executor must change it back for the length of each call that looks at it. */
TINFER_API const tinfer_hooks *tinfer_torch_hooks(void);

/* Declares that an operator of another library, "mylib::scale" or one overload "mylib::scale.out",
 * only reads its arguments and writes its results and the arguments that its schema marks. */
TINFER_API tinfer_status tinfer_torch_allow_deferral(const char *name, tinfer_error *error);

/* Whether a backend may let the operator wait: it is ATen's, or has been declared so. */
TINFER_API bool tinfer_torch_can_defer(const tinfer_op *op);

/* A buffer of that executor with a copy of `bytes`, for a trace to own; null without memory. */
TINFER_API void *tinfer_torch_buffer_create(const void *bytes, size_t size);

/* The bytes of such a buffer, lent while it lives. */
TINFER_API const void *tinfer_torch_buffer_data(const void *buffer);

/* Makes libtorch's PrivateUse1 the device "delayed", for the rest of the process. Call it before
 * other threads use libtorch. A second call does nothing. */
TINFER_API tinfer_status tinfer_delayed_register(tinfer_error *error);

/* The device's trace, to flush, limit or print but not to free; null until it is registered. */
TINFER_API tinfer_trace *tinfer_delayed_trace(void);

typedef enum tinfer_delayed_counter {
    TINFER_DELAYED_RULE = 0,     /* calls that a rule answered */
    TINFER_DELAYED_FALLBACK = 1, /* calls that the meta device answered */
    TINFER_DELAYED_EAGER = 2, /* calls that had to run at once, copies to and from the CPU aside */
    TINFER_DELAYED_EXECUTED = 3 /* pending calls that have run */
} tinfer_delayed_counter;

/* Since the device was registered; 0 for an unknown counter. */
TINFER_API uint64_t tinfer_delayed_count(tinfer_delayed_counter counter);

#endif
