#include "torch/python/dims.hpp"

#include "torch/describe.hpp"
#include "torch/python/errors.hpp"

#include <pybind11/stl.h>
#include <torch/csrc/utils/python_symnode.h>

namespace tinfer::python
{
namespace
{

/* Each word of the text, quoted or not, becomes a symbol that may be any integer. */
void declare_names(tinfer_context *context, py::handle text)
{
    py::object words = py::module_::import("re").attr("findall")(R"re("([^"]*)"|(\w+))re", text);
    tinfer_dim unused = 0;

    for (const auto &[quoted, bare] :
         words.cast<std::vector<std::pair<std::string, std::string>>>())
        tinfer_dim_symbol(context, (quoted + bare).c_str(), INT64_MIN, INT64_MAX, &unused, nullptr);
}

} // namespace

std::shared_ptr<tinfer_context> symbols_context()
{
    tinfer_context *made = nullptr;

    /* With these settings spelled out, it does not ask the machine for them. */
    if (tinfer_context_create("cpu,threads=1,isa=other", &made, nullptr) != TINFER_OK)
        throw std::bad_alloc();
    return {made, tinfer_context_free};
}

std::pair<std::optional<int64_t>, std::optional<int64_t>> bounds_of(tinfer_context *context,
                                                                    tinfer_dim dim)
{
    /* No symbol passes 2^56, which shows in the bounds of what is computed from one. */
    constexpr int64_t farthest = INT64_C(1) << 48;
    int64_t least = 0, most = 0;

    tinfer_dim_bounds(context, dim, &least, &most);
    if (least == most)
        return {least, most};
    return {least > -farthest ? std::optional(least) : std::nullopt,
            most < farthest ? std::optional(most) : std::nullopt};
}

Dims Dims::without_bounds()
{
    Dims dims;

    dims.has_bounds_ = false;
    return dims;
}

tinfer_context *Dims::names()
{
    if (!names_) {
        own_names_ = symbols_context();
        names_ = own_names_.get();
    }
    return names_;
}

tinfer_value *Dims::parse(std::string_view text, tinfer_error &error)
{
    tinfer_value *parsed = nullptr;

    if (tinfer_value_parse(nullptr, text.data(), text.size(), &parsed, &error) == TINFER_OK)
        return parsed;
    if (tinfer_value_parse(names(), text.data(), text.size(), &parsed, &error) != TINFER_OK)
        return nullptr;
    has_read_names_ = true;
    return parsed;
}

tinfer_context *Dims::context() const
{
    if (has_read_names_ && symints_.is_active())
        raise_unknown("one call cannot have both SymInts and sizes that are names");
    return symints_.is_active() ? symints_.context() : names_;
}

tinfer_dim Dims::read(py::handle object, DimRole role)
{
    tinfer_dim dim = 0;

    if (PyUnicode_Check(object.ptr())) {
        auto text = object.cast<std::string>();
        tinfer_error error;

        if (!has_bounds_)
            declare_names(names(), object);
        if (tinfer_dim_parse(names(), text.data(), text.size(), &dim, &error) != TINFER_OK)
            raise(error, " in \"" + text + "\"");
        has_read_names_ |= dim < TINFER_DIM_MIN;
    } else if (PyLong_CheckExact(object.ptr()) || !torch::is_symint(object)) {
        dim = PyLong_AsLongLong(object.ptr());
        if (PyErr_Occurred())
            throw py::error_already_set();
        TORCH_CHECK_VALUE(dim >= 0, "a size, stride or offset cannot be ", dim);
    } else {
        auto given = object.cast<c10::SymInt>();

        if (!(role == DimRole::size ? symints_.read(given, dim) : symints_.read_layout(given, dim)))
            raise_unknown("no rule takes this SymInt");
    }
    return dim;
}

const tinfer_tensor *Dims::describe(const c10::TensorImpl &impl, Memory &memory)
{
    tinfer_tensor *described = memory.take<tinfer_tensor>();

    if (!symints_.describe(impl, memory, *described))
        raise_unknown("no rule takes the SymInts of this tensor");
    return described;
}

py::object Dims::object_of(tinfer_dim dim, DimRole role)
{
    if (dim >= TINFER_DIM_MIN)
        return py::int_(dim);
    TORCH_CHECK_NOT_IMPLEMENTED(context() && dim != TINFER_DIM_UNKNOWN, "a size is not known");
    if (!symints_.is_active())
        return py::str(formatted(tinfer_dim_format, names_, dim));
    return py::cast(role == DimRole::size ? symints_.symint(dim) : symints_.layout_symint(dim));
}

tinfer_status Dims::infer(Memory &memory, tinfer_context *options, const tinfer_op *op,
                          c10::ArrayRef<tinfer_value> args, tinfer_result &result)
{
    if (C10_LIKELY(!context()))
        return infer_in(memory, options, op, args, result);
    if (symints_.is_active())
        return symints_.infer(memory, options, op, args, result, true);
    tinfer_context_copy_options(names_, options);

    size_t assumed = tinfer_assumption_count(names_);
    tinfer_status status = infer_in(memory, names_, op, args, result);

    if (status != TINFER_OK) {
        tinfer_assumptions_keep(names_, assumed);
        detach_error(names_, result.error);
    }
    return status;
}

} // namespace tinfer::python
