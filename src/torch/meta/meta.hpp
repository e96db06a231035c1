/* The rules under PyTorch's meta device and its fake tensors. */
#ifndef TINFER_TORCH_META_META_HPP
#define TINFER_TORCH_META_META_HPP

#include <map>
#include <tinfer/adapter.hpp>

namespace tinfer::meta
{

/* Whether meta tensors have no named target. */
bool stand_for_any_device();

/* For meta tensors, for fake ones, and for dtypes that the CPU has no kernel for. */
tinfer_context *chosen_context();
tinfer_context *context_by_device();
tinfer_context *context_with_all_kernels();

/* What would run on meta tensors without the rules. */
enum class Otherwise { own_kernel, composite, nothing };

/* Replaces the arguments on the stack with the returns, or throws as eager would. False leaves the
 * call to PyTorch. */
bool answer_meta(const c10::OperatorHandle &handle, c10::Stack &stack, Otherwise otherwise);

/* Whether a GPU might take a call that the CPU's rule has just rejected. */
bool may_suit_gpu(Call &call);

/* Whether a call has floats of under 32 bits, for which devices differ most. */
bool has_narrow_floats(const Call &call);

/* scaled_dot_product_attention, whose `composite` takes the math path on meta tensors. */
void attend(const c10::OperatorHandle &handle, c10::Stack &stack,
            c10::function_ref<void()> composite);

/* For an operator that has just got rules of its own. */
void cover_if_enabled(const c10::OperatorName &name);

void count_rule();

/* The rest is for the Python extension too. */
#pragma GCC visibility push(default)

/* While it lives, this thread's calls go to PyTorch's own code. */
class WithoutRules
{
public:
    WithoutRules();
    ~WithoutRules();
    WithoutRules(const WithoutRules &) = delete;
    WithoutRules &operator=(const WithoutRules &) = delete;

    static bool holds();

private:
    bool held_before_;
};

/* Whether all that an operator does is to return or write tensors that descriptors tell in full. */
bool suits_rules(const c10::OperatorHandle &handle);

using Devices = c10::SmallVector<c10::Device, 4>;

/* As answer_meta, for a stack with fake tensors. The new tensors that it leaves there are still
 * meta ones, and `devices` gets what each of them stands for. */
bool answer_fake(const c10::OperatorHandle &handle, c10::Stack &stack, Devices &devices);

void count_fallback(const c10::OperatorHandle &handle);

/* How many calls of each overload have gone to PyTorch's own code. */
std::map<std::string, uint64_t> fallbacks();

#pragma GCC visibility pop

} // namespace tinfer::meta

#endif
