/* The adapter, custom operators and the rules as meta kernels, in a process without Python. */
#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/native_layer_norm.h>
#include <ATen/ops/ones.h>
#include <c10/core/InferenceMode.h>
#include <criterion/criterion.h>
#include <tinfer/adapter.hpp>
#include <tinfer/torch.h>
#include <torch/library.h>

#include <thread>

namespace
{

class CpuBackend final : public tinfer::Backend
{
    c10::Storage allocate(const tinfer_output &output) override
    {
        return at::empty({output.tensor.storage_bytes}, at::kByte).storage();
    }

    void grow(const c10::Storage &storage, size_t bytes) override
    {
        storage.set_nbytes(bytes);
    }
};

c10::OperatorHandle handle_of(const char *name, const char *overload = "")
{
    return c10::Dispatcher::singleton().findSchemaOrThrow(name, overload);
}

/* All that a TensorImpl tells, and how it is related to the arguments. */
std::string summary(const c10::IValue &value, const c10::Stack &args)
{
    std::string text;

    for (const c10::IValue &item :
         value.isList() ? value.toListRef() : c10::ArrayRef<c10::IValue>())
        text += summary(item, args) + "; ";
    if (!value.isTensor())
        return value.isList() ? text : c10::str(value);

    const at::Tensor &tensor = value.toTensor();

    if (!tensor.defined())
        return "undefined";
    text = c10::str(tensor.key_set(), tensor.dtype(), tensor.sizes(), tensor.strides(), "+",
                    tensor.storage_offset(), " of ", tensor.storage().nbytes(),
                    tensor.is_contiguous(), tensor.suggest_memory_format());
    for (const c10::IValue &argument : args)
        text += !argument.isTensor()                      ? "-"
                : argument.toTensor().is_same(tensor)     ? "="
                : argument.toTensor().is_alias_of(tensor) ? "@"
                                                          : "-";
    return text;
}

template <class Run> std::string outcome(const std::string &call, Run run)
{
    const tinfer_op *op = nullptr;
    tinfer_value *args = nullptr;

    cr_assert_eq(tinfer_call_parse(nullptr, call.data(), call.size(), &op, &args, nullptr),
                 TINFER_OK, "%s", call.c_str());

    const c10::OperatorHandle handle = *tinfer::find_handle(op);
    const c10::Stack given = tinfer::make_stack(handle, args->as.items, c10::kCPU);
    c10::Stack stack = given;
    std::string text;

    tinfer_value_free(args);
    stack.insert(stack.begin(), "below");
    run(handle, stack);
    for (const c10::Stack &values : {stack, given})
        for (const c10::IValue &value : values)
            text += summary(value, given) + "\n";
    return text;
}

void adapt(const c10::OperatorHandle &handle, c10::Stack &stack)
{
    tinfer::Call call(handle, stack);
    CpuBackend backend;

    if (call.infer() != TINFER_OK)
        call.raise();
    call.finish(backend);
}

template <class Error, class Body> std::string thrown_by(Body body)
{
    try {
        body();
    } catch (const Error &error) {
        return error.what_without_backtrace();
    }
    return "";
}

bool contains(const std::string &text, const char *words)
{
    return text.find(words) != std::string::npos;
}

at::Tensor pairs_on_meta(const at::Tensor &x, int64_t count)
{
    TORCH_CHECK(count > 0, "the count must be positive");
    return x.new_empty({count, x.size(0), 2});
}

} // namespace

Test(adapter, a_new_tensor_has_the_keys_of_its_device_and_mode)
{
    tinfer_tensor scalar{};

    scalar.dtype = TINFER_F32;
    for (bool is_inference : {false, true}) {
        for (c10::DeviceType device : {c10::kCPU, c10::kMeta}) {
            const c10::InferenceMode mode(is_inference);
            const at::Tensor real = at::empty({}, device);
            const at::Tensor made = tinfer::make_tensor(real.storage(), scalar);

            cr_expect(made.key_set() == real.key_set());
            cr_expect_eq(made.unsafeGetTensorImpl()->version_counter().enabled(), !is_inference);
        }
    }
}

Test(adapter, tensors_outlive_the_thread_that_made_them)
{
    const c10::Storage storage = at::empty({256}).storage();
    std::vector<at::Tensor> kept;

    std::thread([&] {
        for (tinfer_dim size = 0; size < 256; size++) {
            tinfer_tensor line{};

            line.dtype = TINFER_F32;
            line.rank = 1;
            line.sizes = &size;
            kept.push_back(tinfer::make_tensor(storage, line));
            if (size % 2)
                kept.pop_back();
        }
    }).join();
    for (size_t i = 0; i < kept.size(); i++)
        cr_expect_eq(kept[i].numel(), static_cast<int64_t>(2 * i));
    kept.clear();
    cr_expect_eq(storage.use_count(), 1);
}

Test(adapter, sets_up_tensors_as_the_kernel_does)
{
    for (const char *call :
         {"add.Tensor(i32[2,3][1,2], 2.5)", "mul.Tensor(f32[2], 1.0+2.0j)",
          "convolution(f32[2,3,8,8][192,1,24,3], f32[4,3,3,3], None, [1], [0], [1], False, [0], 1)",
          "max.dim(f16[4,5], 1, True)", "slice.Tensor(f32[4,5]+3, 1, 2)", "split.Tensor(f32[4], 2)",
          "unbind.int(f32[200,2])", "_conj(c64[2])", "view.dtype(f32[2], i16)", "t_(f32[2,3])",
          "relu_(f32[2][3])", "add.out(f32[3], f32[3], out=f64[0])", "resize_(f32[2], [3,4])",
          "_foreach_add.Scalar_out([f32[2]], 1, out=[f32[0]])",
          "zeros([2,3], dtype=i8, layout=strided, device=cpu)",
          "empty.memory_format([2,3,4,5], memory_format=channels_last)",
          "div.Tensor_mode(f32[2], f32[2], rounding_mode='floor')",
          ("native_layer_norm_backward(f32[2,3], f32[2,3], [3], f32[2,1], f32[2,1], None, None, "
           "[True, False, False])"),
          "is_same_size(f32[2], f32[3])"}) {
        std::string real =
            outcome(call, [](auto &handle, auto &stack) { handle.callBoxed(stack); });
        std::string adapted = outcome(call, adapt);

        cr_expect(adapted == real, "%s\nreal:\n%sadapted:\n%s", call, real.c_str(),
                  adapted.c_str());
    }
}

Test(adapter, borrows_sizes_and_refuses_what_it_cannot_answer)
{
    at::Tensor x = at::ones({2, 3});
    c10::Stack stack = {x, x}, sparse = {x.to_sparse()}, empty;
    tinfer::Call product(handle_of("aten::mm"), stack), negation(handle_of("aten::neg"), sparse);

    cr_expect_eq(product.args()[0].as.tensor->sizes, x.sizes().data());
    cr_expect_eq(product.infer(), TINFER_INVALID);
    cr_expect(contains(thrown_by<c10::Error>([&] { product.raise(); }), "aten::mm: "));
    cr_expect_eq(stack.size(), 2);
    cr_expect_eq(negation.infer(), TINFER_NO_RULE);
    cr_expect(contains(thrown_by<c10::NotImplementedError>([&] { negation.raise(); }), "dense"));
    cr_expect(contains(thrown_by<c10::Error>([&] { adapt(handle_of("aten::mm"), empty); }),
                       "2 arguments"));

    c10::Stack quantizing = {x, 0.5, 0, c10::kQInt8};

    cr_expect_eq(tinfer::Call(handle_of("aten::quantize_per_tensor"), quantizing).infer(),
                 TINFER_NO_RULE);
}

Test(adapter, every_schema_of_the_table_is_libtorchs)
{
    size_t matched = 0;
    const tinfer_context *context = tinfer::shared_context();

    for (const tinfer_op *op = nullptr; (op = tinfer_op_next(context, op));) {
        std::optional<c10::OperatorHandle> handle = tinfer::find_handle(op);

        if (handle && tinfer::find_op(*handle) != op)
            cr_expect_fail("%s", c10::toString(handle->schema()).c_str());
        matched += handle.has_value();
    }
    cr_expect_gt(matched, 3000);
}

Test(adapter, a_custom_operator_has_its_meta_kernel_or_its_contexts_rules)
{
    const tinfer_op *first = nullptr;
    {
        torch::Library library(torch::Library::DEF, "demo", std::nullopt, __FILE__, __LINE__);

        library.def("pairs(Tensor x, int count) -> Tensor");
        library.impl("pairs", c10::DispatchKey::Meta, pairs_on_meta);
        first = tinfer::find_op(handle_of("demo::pairs"));

        c10::Stack stack = {at::ones({3}), 4}, invalid = {at::ones({3}), 0};
        tinfer::Call call(handle_of("demo::pairs"), stack);
        CpuBackend backend;

        cr_assert_eq(call.infer(), TINFER_OK);
        cr_expect_eq(call.result().source, TINFER_SOURCE_FALLBACK);
        call.finish(backend);
        cr_expect(stack[0].toTensor().sizes().equals({4, 3, 2}));
        cr_expect(thrown_by<c10::Error>([&] { adapt(handle_of("demo::pairs"), invalid); }) ==
                  "demo::pairs: the count must be positive");
    }

    torch::Library library(torch::Library::DEF, "demo", std::nullopt, __FILE__, __LINE__);
    const tinfer_op_rules rules = {"promote(x, y)", "binary(x, y)", nullptr, nullptr};
    c10::Stack stack = {at::ones({3, 1}), at::ones({2})};
    tinfer_context *context = nullptr;

    library.def("pairs(Tensor x, Tensor y) -> Tensor");
    cr_expect_neq(tinfer::find_op(handle_of("demo::pairs")), first);

    tinfer::Call call(handle_of("demo::pairs"), stack);

    cr_expect_eq(call.infer(), TINFER_NO_RULE);
    cr_assert_eq(tinfer_context_create("cpu", &context, nullptr), TINFER_OK);
    tinfer_context_register(context, "demo::pairs(Tensor x, Tensor y) -> Tensor", &rules, nullptr,
                            nullptr);
    cr_assert_eq(call.infer(context), TINFER_OK);
    cr_expect_eq(call.result().outputs->tensor.sizes[1], 2);
    tinfer_context_free(context);
}

Test(adapter, bumps_the_versions_that_the_kernel_would)
{
    at::Tensor real = at::ones({2}), adapted = at::ones({2});
    c10::OperatorHandle handle = handle_of("aten::_foreach_neg_");
    c10::Stack for_kernel = {std::vector{real}}, for_adapter = {std::vector{adapted}};

    handle.callBoxed(for_kernel);
    adapt(handle, for_adapter);
    cr_expect_gt(real._version(), 0);
    cr_expect_eq(adapted._version(), real._version());
}

Test(adapter, registered_rules_serve_every_context_and_pass_over_opaque_arguments)
{
    torch::Library library(torch::Library::DEF, "ruled", std::nullopt, __FILE__, __LINE__);
    c10::Dict<std::string, int64_t> options;
    c10::Stack stack = {at::ones({3}), options, c10::Stream(c10::Stream::DEFAULT, c10::kCPU)};
    auto doubled = [](tinfer_rule_call *call, const tinfer_value *args, void *) {
        return tinfer_output_empty(
            call, TINFER_DIMS(2, tinfer_product(call, tinfer_sizes(args[0].as.tensor))),
            TINFER_CONTIGUOUS_FORMAT);
    };

    library.def("twice(Tensor x, Dict(str, int) options, Stream? on) -> Tensor");
    cr_expect_eq(tinfer::Call(handle_of("ruled::twice"), stack).infer(), TINFER_NO_RULE);
    tinfer::register_rules("ruled::twice", "x", doubled);

    tinfer::Call call(handle_of("ruled::twice"), stack);

    cr_expect(call.has_opaque_arguments());
    cr_expect_eq(call.args()[1].as.opaque, &stack[1]);
    cr_assert_eq(call.infer(tinfer::Target("cpu").context()), TINFER_OK);
    adapt(handle_of("ruled::twice"), stack);
    cr_expect(stack[0].toTensor().sizes().equals({2, 3}));
}

Test(adapter, a_backend_keeps_the_settings_that_it_spells_and_follows_the_rest)
{
    const tinfer::Target target("cpu,threads=7");

    at::globalContext().setUserEnabledMkldnn(false);
    cr_expect_eq(tinfer_context_setting(target.context(), TINFER_SETTING_THREADS), 7);
    cr_expect_eq(tinfer_context_setting(target.context(), TINFER_SETTING_ONEDNN), 0);
    cr_expect_eq(tinfer_context_setting(tinfer::shared_context(), TINFER_SETTING_THREADS),
                 at::get_num_threads());
    cr_expect(
        contains(thrown_by<c10::ValueError>([] { tinfer::Target("abacus").context(); }), "cpu-2."));
}

Test(meta_kernels, let_meta_tensors_through_operators_that_had_none)
{
    at::Tensor x = at::empty({2, 3, 8, 8}, at::kMeta, at::MemoryFormat::ChannelsLast);
    at::Tensor weight = at::empty({4, 3, 3, 3}, at::kMeta);

    cr_assert(!thrown_by<c10::Error>([&] { at::conv2d(x, weight); }).empty());
    cr_assert_eq(tinfer_torch_register_meta_kernels(nullptr), TINFER_OK);
    cr_assert_eq(tinfer_torch_register_meta_kernels(nullptr), TINFER_OK);

    at::Tensor maps = at::conv2d(x, weight).relu();
    auto [normalized, mean, scale] = at::native_layer_norm(maps, {6}, {}, {}, 1e-5);

    cr_expect(maps.is_meta() && maps.sizes().equals({2, 4, 6, 6}));
    cr_expect(maps.is_contiguous(at::MemoryFormat::ChannelsLast));
    cr_expect(normalized.sizes() == maps.sizes() && mean.sizes().equals({2, 4, 6, 1}));
    cr_expect(maps.relu_().is_same(maps) && at::ones({2}).to(at::kMeta).is_meta());
    cr_expect(
        contains(thrown_by<c10::Error>([&] { at::conv2d(maps, weight); }), "aten::convolution"));
    cr_expect(contains(thrown_by<c10::NotImplementedError>([&] { x.cpu(); }), "meta"));

    /* What the rule declines must not come back to it by way of the fallback. */
    cr_expect(contains(thrown_by<c10::NotImplementedError>([&] { x.nonzero(); }), "contents"));
}

Test(meta_kernels, follow_the_target_and_leave_libtorch_as_it_was)
{
    at::Tensor x = at::empty({2, 2}, at::kMeta), flags = x.to(at::kBool);
    std::string table = handle_of("aten::mm").dumpState();
    tinfer_error error;

    cr_expect_eq(tinfer_torch_set_meta_target("abacus", &error), TINFER_INVALID);
    cr_assert_eq(tinfer_torch_register_meta_kernels(&error), TINFER_OK);
    cr_expect(contains(thrown_by<c10::Error>([&] { x.mm(x.to(at::kDouble)); }), "aten::mm"));
    cr_expect(flags.mm(flags).scalar_type() == at::kBool);
    cr_expect_eq(tinfer_torch_meta_count(TINFER_META_RULE), 2);
    cr_expect_eq(tinfer_torch_meta_count(TINFER_META_FALLBACK), 1);

    cr_assert_eq(tinfer_torch_set_meta_target("cpu", &error), TINFER_OK);
    cr_expect(contains(thrown_by<c10::NotImplementedError>([&] { flags.mm(flags); }), "b8"));

    tinfer_torch_unregister_meta_kernels();
    cr_expect(handle_of("aten::mm").dumpState() == table);
    cr_expect(x.mm(x.to(at::kDouble)).is_meta());
    cr_expect(!thrown_by<c10::NotImplementedError>([&] { x.relu(); }).empty());
}
