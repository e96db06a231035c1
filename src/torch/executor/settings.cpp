#include "torch/executor/settings.hpp"

#include "torch/boxed.hpp"
#include "torch/describe.hpp"
#include "torch/executor/kinds.hpp"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <bit>
#include <dlfcn.h>
#include <unistd.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace tinfer
{
namespace
{

/* How many of the groups of settings below a kernel can look at. Reading one takes time. */
enum Reach { OF_THREAD, OF_ALGORITHMS, OF_LAYERS, OF_ATTENTION };

/* All zeros is a step of a trace without hooks. */
struct Settings {
    uint64_t threads : 16, flushes_denormals : 1;
    uint64_t reach : 2;
    uint64_t deterministic : 1, only_warns : 1, fills_memory : 1, onednn : 1, sums_in_half : 1,
        matmul_precision : 3;
    uint64_t deterministic_onednn : 1, nnpack : 1, convolution_precision : 3,
        recurrence_precision : 3;
    uint64_t flash_attention : 1, math_attention : 1, attends_in_half : 1;
    uint64_t unused : 26;
};

bool flushes_denormals()
{
#ifdef __SSE__
    return _MM_GET_FLUSH_ZERO_MODE() == _MM_FLUSH_ZERO_ON;
#else
    volatile float smallest = std::numeric_limits<float>::min();

    return smallest / 2 == 0;
#endif
}

uint64_t precision_of(at::Float32Op op)
{
    return static_cast<uint64_t>(
        at::globalContext().float32Precision(at::Float32Backend::MKLDNN, op));
}

Settings current_settings(Reach reach)
{
    Settings now = {};

    now.threads = at::get_num_threads();
    now.flushes_denormals = flushes_denormals();
    now.reach = reach;
    if (reach == OF_THREAD)
        return now;

    const at::Context &context = at::globalContext();

    now.deterministic = context.deterministicAlgorithms();
    now.only_warns = context.deterministicAlgorithmsWarnOnly();
    now.fills_memory = context.deterministicFillUninitializedMemory();
    now.onednn = context.userEnabledMkldnn();
    now.sums_in_half = context.allowFP16ReductionCPU();
    now.matmul_precision = precision_of(at::Float32Op::MATMUL);
    if (reach == OF_ALGORITHMS)
        return now;
    now.deterministic_onednn = context.deterministicMkldnn();
    now.nnpack = context.userEnabledNNPACK();
    now.convolution_precision = precision_of(at::Float32Op::CONV);
    now.recurrence_precision = precision_of(at::Float32Op::RNN);
    if (reach == OF_LAYERS)
        return now;
    now.flash_attention = context.userEnabledFlashSDP();
    now.math_attention = context.userEnabledMathSDP();
    now.attends_in_half = context.allowFP16BF16ReductionMathSDP();
    return now;
}

Reach reach_of(KernelKind kind)
{
    switch (kind) {
    case KernelKind::attention:
    case KernelKind::foreign:
        return OF_ATTENTION;
    case KernelKind::layer:
        return OF_LAYERS;
    case KernelKind::chooses:
        return OF_ALGORITHMS;
    case KernelKind::allocates:
        return at::globalContext().deterministicAlgorithms() ? OF_ALGORITHMS : OF_THREAD;
    default:
        return OF_THREAD;
    }
}

/* An operation follows oneDNN's precision, where that is the one wanted, as it did at first. */
void change_precision(at::Float32Op op, uint64_t from, uint64_t to)
{
    auto set = [&](at::Float32Precision precision) {
        at::globalContext().setFloat32Precision(at::Float32Backend::MKLDNN, op, precision);
    };
    auto wanted = static_cast<at::Float32Precision>(to);

    if (from == to)
        return;
    set(at::Float32Precision::NONE);
    if (precision_of(op) != to)
        set(wanted == at::Float32Precision::NONE ? at::Float32Precision::IEEE : wanted);
}

const pid_t first_process = getpid();

/* at::set_num_threads would also change what new threads start with. */
void change_threads(int count)
{
    /* OpenMP's threads do not survive a fork, and waiting for them would hang. */
    if (getpid() != first_process)
        return;
    for (const char *name : {"omp_set_num_threads", "MKL_Set_Num_Threads_Local"})
        if (void *setter = dlsym(RTLD_DEFAULT, name))
            reinterpret_cast<void (*)(int)>(setter)(count);
}

void change_settings(uint64_t before, uint64_t after)
{
    auto from = std::bit_cast<Settings>(before), to = std::bit_cast<Settings>(after);
    at::Context &context = at::globalContext();
    auto change = [&](void (at::Context::*set)(bool), bool old_value, bool value) {
        if (old_value != value)
            (context.*set)(value);
    };

    if (from.threads != to.threads)
        change_threads(to.threads);
    if (from.flushes_denormals != to.flushes_denormals)
        at::Context::setFlushDenormal(to.flushes_denormals);
    if (from.deterministic != to.deterministic || from.only_warns != to.only_warns)
        context.setDeterministicAlgorithms(to.deterministic, to.only_warns);
    change(&at::Context::setDeterministicFillUninitializedMemory, from.fills_memory,
           to.fills_memory);
    change(&at::Context::setUserEnabledMkldnn, from.onednn, to.onednn);
    change(&at::Context::setDeterministicMkldnn, from.deterministic_onednn,
           to.deterministic_onednn);
    change(&at::Context::setUserEnabledNNPACK, from.nnpack, to.nnpack);
    change(&at::Context::setAllowFP16ReductionCPU, from.sums_in_half, to.sums_in_half);
    change(&at::Context::setSDPUseFlash, from.flash_attention, to.flash_attention);
    change(&at::Context::setSDPUseMath, from.math_attention, to.math_attention);
    change(&at::Context::setAllowFP16BF16ReductionMathSDP, from.attends_in_half,
           to.attends_in_half);
    change_precision(at::Float32Op::MATMUL, from.matmul_precision, to.matmul_precision);
    change_precision(at::Float32Op::CONV, from.convolution_precision, to.convolution_precision);
    change_precision(at::Float32Op::RNN, from.recurrence_precision, to.recurrence_precision);
}

bool has_fraction(tinfer_dtype dtype)
{
    auto type = scalar_types_by_dtype[dtype];

    return type >= 0 && !c10::isIntegralType(static_cast<c10::ScalarType>(type), true);
}

/* What kinds of numbers a call takes and gives. */
struct Numbers {
    bool has_fractional_tensor = false, has_whole_tensor = false, has_fraction = false;
    bool names_dtype = false;

    void add(const tinfer_value &value)
    {
        if (value.tag == TINFER_LIST) {
            for (uint32_t i = 0; i < value.length; i++)
                add(value.as.items[i]);
        } else if (value.tag == TINFER_TENSOR) {
            bool is_fractional = tinfer::has_fraction(value.as.tensor->dtype);

            has_fraction |= is_fractional;
            if (!(value.as.tensor->flags & TINFER_TENSOR_WRAPPED_NUMBER))
                (is_fractional ? has_fractional_tensor : has_whole_tensor) = true;
        } else {
            has_fraction |= value.tag == TINFER_DOUBLE || value.tag == TINFER_COMPLEX;
            names_dtype |= value.tag == TINFER_DTYPE;
        }
    }
};

bool follows_default_dtype(const tinfer_step &step, KernelKind kind)
{
    Numbers numbers;

    for (const tinfer_value &argument : c10::ArrayRef(step.args, step.count))
        numbers.add(argument);
    if (kind == KernelKind::foreign)
        return true;
    if (numbers.has_fractional_tensor &&
        (kind != KernelKind::pointwise || !numbers.has_whole_tensor))
        return false;
    for (const tinfer_output &output : c10::ArrayRef(step.outputs, step.output_count))
        numbers.has_fraction |= has_fraction(output.tensor.dtype);
    return numbers.has_fraction && !numbers.names_dtype && !factory_dtype_place(step);
}

} // namespace

std::optional<size_t> factory_dtype_place(const tinfer_step &step)
{
    std::optional<size_t> place;

    for (size_t i = 0; i < step.count; i++) {
        if (step.args[i].tag == TINFER_TENSOR || step.args[i].tag == TINFER_LIST)
            return std::nullopt;
        if (step.args[i].tag == TINFER_NONE && !place &&
            !strcmp(tinfer_op_argument(step.op, i).name, "dtype"))
            place = i;
    }
    return step.output_count == 1 ? place : std::nullopt;
}

bool follows_default_dtype(const tinfer_step &step)
{
    return follows_default_dtype(step, kind_of(step.op));
}

void capture_settings(const tinfer_step &step, tinfer_terms &terms)
{
    KernelKind kind = kind_of(step.op);
    Reach reach = reach_of(kind);

    terms.settings = std::bit_cast<uint64_t>(current_settings(reach));
    terms.is_unsettled = reach != OF_THREAD || follows_default_dtype(step, kind);
}

SettingsOfStep::SettingsOfStep(const tinfer_step &step) : before_(0), during_(step.settings)
{
    auto reach = static_cast<Reach>(std::bit_cast<Settings>(during_).reach);

    if (during_)
        before_ = std::bit_cast<uint64_t>(current_settings(reach));
    if (before_ != during_)
        change_settings(before_, during_);
}

SettingsOfStep::~SettingsOfStep()
{
    if (before_ != during_)
        change_settings(during_, before_);
}

} // namespace tinfer
