/* Contexts whose release and settings are those of the libtorch in this process. */
#include "torch/target.hpp"

#include "torch/boxed.hpp"
#include "torch/describe.hpp"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <tinfer/torch.h>
#include <torch/headeronly/version.h>

namespace tinfer
{
namespace
{

/* Of an operator that takes nothing. False where this build lacks it. */
bool libtorch_affirms(const char *question)
{
    auto handle = c10::Dispatcher::singleton().findSchema({question, ""});
    const BareKernels bare;
    c10::Stack stack;

    if (handle)
        handle->callBoxed(stack);
    return handle && stack.at(0).toBool();
}

/* oneDNN reads its variables once, and may have read them before they changed. libtorch tells no
 * more of its choice than which half types it has kernels for, and asks no more itself. */
int onednn_isa(int of_machine)
{
    static const bool has_bf16 = libtorch_affirms("mkldnn::_is_mkldnn_bf16_supported"),
                      has_f16 = libtorch_affirms("mkldnn::_is_mkldnn_fp16_supported");

    if (of_machine == TINFER_ISA_OTHER)
        return of_machine;
    if (!has_bf16)
        return of_machine < TINFER_ISA_AVX2_VNNI_2 ? of_machine : TINFER_ISA_AVX2;
    if (has_f16)
        return of_machine == TINFER_ISA_AVX2_VNNI_2
                   ? of_machine
                   : std::max<int>(of_machine, TINFER_ISA_AVX512_FP16);
    return std::clamp<int>(of_machine, TINFER_ISA_AVX512, TINFER_ISA_AVX512_BF16);
}

bool has_nnpack()
{
    static const bool available = libtorch_affirms("aten::_nnpack_available");

    return available;
}

int attention_kernels(const at::Context &settings)
{
    return (settings.userEnabledMathSDP() ? TINFER_ATTENTION_MATH : 0) |
           (settings.userEnabledFlashSDP() ? TINFER_ATTENTION_FLASH : 0) |
           (settings.userEnabledMemEfficientSDP() ? TINFER_ATTENTION_EFFICIENT : 0) |
           (settings.userEnabledCuDNNSDP() ? TINFER_ATTENTION_CUDNN : 0) |
           (settings.userEnabledOverrideableSDP() ? TINFER_ATTENTION_OVERRIDEABLE : 0);
}

int read_setting(void *, tinfer_setting setting, int otherwise) noexcept
{
    switch (setting) {
    case TINFER_SETTING_THREADS:
        return at::get_num_threads();
    case TINFER_SETTING_ISA:
        return onednn_isa(otherwise);
    case TINFER_SETTING_ONEDNN:
        return at::hasMKLDNN() && at::globalContext().userEnabledMkldnn();
    case TINFER_SETTING_NNPACK:
        return at::globalContext().userEnabledNNPACK() && has_nnpack();
    case TINFER_SETTING_ATTENTION:
        return attention_kernels(at::globalContext());
    case TINFER_SETTING_GRAD:
        return c10::GradMode::is_enabled();
    default:
        return otherwise;
    }
}

std::string with_release(std::string target)
{
    size_t end = std::min(target.find(','), target.size());

    if (target.find('-') >= end)
        target.insert(
            target.find_last_not_of(" ,", end) + 1,
            "-" C10_STRINGIZE(TORCH_VERSION_MAJOR) "." C10_STRINGIZE(TORCH_VERSION_MINOR));
    return target;
}

void warn_once(const std::string &caveat)
{
    static auto *const told = new std::unordered_set<std::string>;
    static std::mutex mutex;

    if (caveat.empty())
        return;
    if (std::lock_guard lock(mutex); !told->insert(caveat).second)
        return;
    TORCH_WARN("tinfer: ", caveat);
}

constexpr tinfer_dtype default_dtypes[] = {TINFER_F32, TINFER_F64, TINFER_F16, TINFER_BF16};

} // namespace

std::shared_ptr<tinfer_context> new_context(const std::string &target)
{
    tinfer_context *context = nullptr;
    tinfer_error error;

    TORCH_CHECK_VALUE(tinfer_context_create(with_release(target).c_str(), &context, &error) ==
                          TINFER_OK,
                      message_of(error));
    tinfer_context_follow_settings(context, read_setting, nullptr);
    return {context, tinfer_context_free};
}

Target::Target(const std::string &spelling, const std::function<void(tinfer_context *)> &configure)
{
    for (size_t i = 0; i < contexts_.size(); i++) {
        contexts_[i] = new_context(spelling);
        tinfer_context_set_default_dtype(contexts_[i].get(), default_dtypes[i]);
        tinfer_context_set_fallback(contexts_[i].get(), tinfer_torch_meta_fallback, nullptr);
        if (configure)
            configure(contexts_[i].get());
    }
    warn_once(formatted(tinfer_target_caveat_format, contexts_[0].get()));
}

tinfer_context *Target::context() const
{
    c10::ScalarType dtype = c10::get_default_dtype_as_scalartype();

    if (C10_LIKELY(dtype == c10::kFloat))
        return contexts_[0].get();
    return contexts_[dtype == c10::kDouble ? 1 : dtype == c10::kHalf ? 2 : 3].get();
}

tinfer_context *shared_context()
{
    /* Never destroyed: other threads may still infer while the process exits. */
    static const auto *const target = new Target("auto");

    return target->context();
}

} // namespace tinfer
