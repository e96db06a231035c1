/* The contexts that answer for meta and fake tensors. None is ever destroyed, since other threads
 * may still dispatch while the target changes or the process exits. */
#include "torch/boxed.hpp"
#include "torch/meta/meta.hpp"

#include <tinfer/torch.h>

namespace tinfer::meta
{
namespace
{

std::atomic<const Target *> named_target;

/* It would come back to the meta device. */
void drop_fallback(tinfer_context *context)
{
    tinfer_context_set_fallback(context, nullptr, nullptr);
}

const Target *target_named(const char *spelling)
{
    static auto *const known = new std::map<std::string, Target>;
    static std::mutex mutex;
    std::lock_guard lock(mutex);

    return &known->try_emplace(spelling, spelling, drop_fallback).first->second;
}

} // namespace

bool stand_for_any_device()
{
    return !named_target;
}

tinfer_context *chosen_context()
{
    const Target *named = named_target;

    return named ? named->context() : context_by_device();
}

tinfer_context *context_by_device()
{
    static const Target *const target = target_named("auto");

    return target->context();
}

tinfer_context *context_with_all_kernels()
{
    static const auto *const target = new Target("auto", [](tinfer_context *context) {
        drop_fallback(context);
        tinfer_context_assume_kernels(context, true);
    });

    return target->context();
}

} // namespace tinfer::meta

tinfer_status tinfer_torch_set_meta_target(const char *target, tinfer_error *error)
{
    try {
        tinfer::meta::named_target = target ? tinfer::meta::target_named(target) : nullptr;
        return TINFER_OK;
    } catch (const c10::ValueError &unknown) {
        return tinfer_error_set(error, TINFER_INVALID, "%s", unknown.what_without_backtrace());
    } catch (...) {
        return tinfer::report_exception(error);
    }
}
