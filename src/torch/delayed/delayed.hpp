/* What the parts of the delayed device share.
 *
 * Its tensors are plain TensorImpls, since `detach` and `Parameter` would lose a subclass. The
 * pending state hangs from the storage. */
#ifndef TINFER_TORCH_DELAYED_HPP
#define TINFER_TORCH_DELAYED_HPP

#include "torch/boxed.hpp"

#include <c10/core/AutogradState.h>
#include <tinfer/torch.h>

namespace tinfer::delayed
{

inline const c10::Device device(c10::kPrivateUse1, 0);

inline bool is_delayed(const at::Tensor &tensor)
{
    return tensor.device().type() == device.type();
}

void require_only_index(c10::Device wanted);

void count(tinfer_delayed_counter counter);

/* Whether this thread is running a pending call. */
bool is_executing();

/* Calls a function that runs pending calls, and throws what it gives. After Ctrl-C it goes on only
 * if the handler raises nothing. */
void run_pending(c10::function_ref<tinfer_status(tinfer_error *)> step);

/* Autograd has no thread for the device, so a thread that uses it does its own backward passes. */
inline void keep_autograd_on_this_thread()
{
    c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
}

using TensorMap = c10::function_ref<at::Tensor(const at::Tensor &)>;

/* A list is made anew, since the caller may share the one on the stack. */
void replace_tensors(c10::IValue &value, TensorMap replacement);

/* The kernel of nearly every operator. */
void dispatch(const c10::OperatorHandle &handle, c10::Stack *stack);

/* The same for an operator that must not wait. */
void dispatch_at_once(const c10::OperatorHandle &handle, c10::Stack *stack);

/* Runs the call on the CPU, and puts its new tensors on `home`. */
void run_at_once(const c10::OperatorHandle &handle, c10::Stack &stack, c10::DeviceType home);

/* Whether this thread is inside a kernel of another library, whose arguments are on the CPU while
 * the tensors that it keeps are on the device. */
bool is_in_foreign_kernel();

using Kernel = void(const c10::OperatorHandle &, c10::Stack *);

template <Kernel *kernel>
void take(const char *name, const char *overload,
          c10::DispatchKey key = c10::DispatchKey::PrivateUse1)
{
    register_kernel(c10::Dispatcher::singleton().findSchemaOrThrow(name, overload), key,
                    c10::BoxedKernel::makeFromFunction<kernel>());
}

void register_recurrent_kernels();
void register_autocast();
void register_accumulation();

/* After those, since it takes all the operators that they have left. */
void register_kernels();

void register_guard();

/* The trace's hook: the executor's terms, and what make_writes_depend_on has asked for. */
void prepare_on_condition(void *user, const tinfer_step *step, tinfer_terms *terms);

/* The rest is for the Python extension too. */
#pragma GCC visibility push(default)

void flush();

/* Waits until no other thread is inside the device, and keeps them out until the fork has been made
 * or given up. fork does this too, but by then Python holds locks that a kernel may want. */
void hold_for_fork();
void release_after_fork();

/* To be called before one of libtorch's settings for all threads changes. */
void settle();

/* Until the next call of this, or until the device raises an error here, what this thread records
 * writes to no argument unless all of `needed` get their contents. Gives a tensor that then gets
 * its own, or an undefined one if none is on the device. */
at::Tensor make_writes_depend_on(at::TensorList needed);

/* Runs what the tensor needs, and tells whether a failure has left it without contents. */
bool is_spoiled(const at::Tensor &tensor);

#pragma GCC visibility pop

} // namespace tinfer::delayed

#endif
