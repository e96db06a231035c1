/* What the parts of the delayed device share.
 *
 * Its tensors are plain TensorImpls, since `detach` and `Parameter` would lose a subclass. The
 * pending state hangs from the storage, whose data pointer is a tinfer_storage. */
#ifndef TINFER_TORCH_DELAYED_HPP
#define TINFER_TORCH_DELAYED_HPP

#include "torch/boxed.hpp"

#include <tinfer/torch.h>

namespace tinfer::delayed
{

inline const c10::Device device(c10::kPrivateUse1, 0);

void require_only_index(c10::Device wanted);

void count(tinfer_delayed_counter counter);

/* Whether this thread is running a pending call. */
bool is_executing();

/* A storage of the device that takes over the caller's hold on `record`. */
c10::Storage storage_for(tinfer_storage *record, size_t bytes);

/* A storage of the device whose contents are those of `contents`, which nothing else may use. */
c10::Storage storage_with(c10::Storage contents);

tinfer_storage *record_of(const c10::StorageImpl &storage);

/* Runs what the contents need, and gives the CPU storage that holds them. */
c10::Storage materialize(const c10::StorageImpl &storage, bool for_writing);

using TensorMap = c10::function_ref<at::Tensor(const at::Tensor &)>;

/* A list is made anew, since the caller may share the one on the stack. */
void replace_tensors(c10::IValue &value, TensorMap replacement);

/* The kernel of nearly every operator. */
void dispatch(const c10::OperatorHandle &handle, c10::Stack *stack);

void register_kernels();

void register_autocast();

/* Makes libtorch's default generator and the pending random calls share one stream of numbers. */
void share_default_generator();

/* To be held while a random call is recorded. */
[[nodiscard]] std::unique_lock<std::mutex> borrow_default_generator();

} // namespace tinfer::delayed

#endif
