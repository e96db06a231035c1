/* The delayed device in a process without Python. */
#include <ATen/Context.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/ones.h>
#include <criterion/criterion.h>
#include <tinfer/torch.h>
#include <torch/library.h>

namespace
{

c10::Device registered_device()
{
    cr_assert_eq(tinfer_delayed_register(nullptr), TINFER_OK);
    return {c10::kPrivateUse1, 0};
}

size_t pending()
{
    return tinfer_trace_pending(tinfer_delayed_trace());
}

} // namespace

Test(delayed, a_call_keeps_its_settings_though_nobody_settles_it)
{
    const c10::Device device = registered_device();

    at::globalContext().setDeterministicAlgorithms(true, false);
    c10::set_default_dtype(caffe2::TypeMeta::Make<double>());

    const at::Tensor filled = at::empty({2}, device), third = at::arange(2, device).div(3);

    at::globalContext().setDeterministicAlgorithms(false, false);
    c10::set_default_dtype(caffe2::TypeMeta::Make<float>());
    cr_expect_eq(pending(), 3);
    cr_expect(filled.isnan().all().item<bool>());
    cr_expect_eq(third[1].item<double>(), 1.0 / 3);
    cr_expect_not(at::globalContext().deterministicAlgorithms());
    cr_expect(c10::get_default_dtype_as_scalartype() == c10::kFloat);
}

Test(delayed, an_operator_of_another_library_waits_once_it_is_declared_to)
{
    const at::Tensor x = at::ones({2}, registered_device());
    torch::Library library(torch::Library::DEF, "waiting", std::nullopt, __FILE__, __LINE__);

    library.def("twice(Tensor x) -> Tensor");
    library.impl("twice", c10::kCPU, [](const at::Tensor &given) { return given.mul(2); });
    library.impl("twice", c10::kMeta,
                 [](const at::Tensor &given) { return at::empty_like(given); });

    auto twice = c10::Dispatcher::singleton()
                     .findSchemaOrThrow("waiting::twice", "")
                     .typed<at::Tensor(const at::Tensor &)>();
    const at::Tensor at_once = twice.call(x);

    cr_expect_eq(pending(), 0);
    cr_expect_eq(tinfer_torch_allow_deferral("twice", nullptr), TINFER_INVALID);
    cr_assert_eq(tinfer_torch_allow_deferral("waiting::twice", nullptr), TINFER_OK);

    const at::Tensor later = twice.call(at_once);

    cr_expect_eq(pending(), 1);
    cr_expect_eq(later.sum().item<float>(), 8);
}

Test(delayed, a_failure_tells_the_class_of_its_exception)
{
    const at::Tensor x = at::ones({2}, registered_device());
    const at::Tensor lost = x.index_select(0, at::arange(5, x.device()));
    tinfer_error error;
    bool is_raised = false;

    cr_expect_eq(tinfer_trace_flush(tinfer_delayed_trace(), &error), TINFER_FAILED);
    cr_expect_eq(error.exception, TINFER_INDEX_ERROR);
    try {
        static_cast<void>(lost.cpu());
    } catch (const c10::IndexError &) {
        is_raised = true;
    }
    cr_expect(is_raised);
}
