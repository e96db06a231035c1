#include "torch/python/context.hpp"

#include "torch/describe.hpp"
#include "torch/python/infer.hpp"

#include <pybind11/stl.h>
#include <torch/csrc/Exceptions.h>

namespace tinfer::python
{
namespace
{

using Sizes = std::map<std::string, int64_t>;

class PythonContext
{
public:
    PythonContext(const std::string &spelling, const Sizes &hints) : target(spelling)
    {
        target.symbols = symbols_context();
        tinfer_context_name_unknown_sizes(symbols(), true);
        for (const auto &[name, hint] : hints)
            declare(name, std::nullopt, std::nullopt, hint);
    }

    void declare(const std::string &name, std::optional<int64_t> least, std::optional<int64_t> most,
                 std::optional<int64_t> hint)
    {
        tinfer_mark before = tinfer_symbols_mark(symbols());
        tinfer_dim symbol = 0;
        tinfer_error error;

        TORCH_CHECK_VALUE(name.find('\0') == std::string::npos, "a name cannot hold a zero byte");
        /* A name that is known keeps its bounds, so the new ones are assumed too. */
        if (tinfer_dim_symbol(symbols(), name.c_str(), least.value_or(hint == 0 ? 0 : 1),
                              most.value_or(INT64_MAX), &symbol, &error) ||
            (least && tinfer_assumption_add(symbols(), {*least, symbol, TINFER_AT_MOST}, &error)) ||
            (most && tinfer_assumption_add(symbols(), {symbol, *most, TINFER_AT_MOST}, &error)) ||
            (hint && tinfer_dim_set_hint(symbols(), symbol, *hint, &error))) {
            tinfer_symbols_rewind(symbols(), before);
            refuse(name, error);
        }
    }

    void assume(const std::string &relation)
    {
        tinfer_error error;

        if (tinfer_assume(symbols(), relation.data(), relation.size(), &error) != TINFER_OK)
            refuse(relation, error);
    }

    std::vector<std::string> assumptions(std::optional<tinfer_reason> reason) const
    {
        std::vector<std::string> texts;

        for (size_t i = 0; i < tinfer_assumption_count(symbols()); i++)
            if (!reason || tinfer_assumption_reason(symbols(), i) == reason)
                texts.push_back(formatted(tinfer_assumption_format, symbols(),
                                          tinfer_assumption_get(symbols(), i)));
        return texts;
    }

    auto bounds(py::handle size)
    {
        return bounds_of(symbols(), read(size));
    }

    std::optional<int64_t> hint(py::handle size)
    {
        int64_t value = 0;

        return tinfer_dim_hint(symbols(), read(size), &value) ? std::optional(value) : std::nullopt;
    }

    int64_t evaluate(py::handle size, const Sizes &values)
    {
        std::vector<tinfer_binding> bindings;
        int64_t number = 0;
        tinfer_error error;

        for (const auto &[name, value] : values)
            bindings.push_back({name.c_str(), value});
        if (tinfer_dim_evaluate(symbols(), read(size), bindings.data(), bindings.size(), &number,
                                &error) != TINFER_OK)
            refuse(py::str(size), error);
        return number;
    }

    py::object simplify(py::handle size)
    {
        tinfer_dim dim = read(size);
        tinfer_error error;

        if (tinfer_dim_simplify(symbols(), &dim, &error) != TINFER_OK)
            refuse(py::str(size), error);
        return Dims(symbols()).object_of(dim);
    }

    PythonTarget target;

private:
    tinfer_context *symbols() const
    {
        return target.symbols.get();
    }

    tinfer_dim read(py::handle size)
    {
        TORCH_CHECK_TYPE(PyLong_Check(size.ptr()) || PyUnicode_Check(size.ptr()),
                         "a size must be an int or a str");

        std::string text = py::str(size);
        tinfer_dim dim = 0;
        tinfer_error error;

        if (tinfer_dim_parse(symbols(), text.data(), text.size(), &dim, &error) != TINFER_OK)
            refuse(text, error);
        return dim;
    }

    [[noreturn]] static void refuse(const std::string &subject, const tinfer_error &error)
    {
        if (error.status == TINFER_NO_MEMORY)
            throw std::bad_alloc();
        throw py::value_error("'" + subject + "': " + message_of(error));
    }
};

auto assumptions_for(std::optional<tinfer_reason> reason)
{
    return [reason](const PythonContext &context) { return context.assumptions(reason); };
}

} // namespace

PythonTarget::PythonTarget(const std::string &spelling)
    : target(spelling), reading(symbols_context())
{
    tinfer_context_copy_options(reading.get(), target.context());
}

std::string PythonTarget::text() const
{
    return formatted(tinfer_target_format, target.context());
}

void define_contexts(py::module_ &module)
{
    /* The wrapper makes libtorch's warnings Python's. */
    auto make_target = torch::wrap_pybind_function(
        [](const std::string &spelling) { return PythonTarget(spelling); });
    auto make_context = torch::wrap_pybind_function(
        [](const std::string &spelling, const std::optional<Sizes> &hints) {
            return PythonContext(spelling, hints.value_or(Sizes()));
        });

    py::class_<PythonTarget>(module, "Target",
                             "Kernels to answer for: Target('cpu,threads=4,isa=avx2').infer(...)")
        .def(py::init(make_target), py::arg("spelling"))
        .def_property_readonly("infer", infer_function)
        .def("__str__", &PythonTarget::text)
        .def("__repr__",
             [](const PythonTarget &target) { return "Target('" + target.text() + "')"; })
        .attr("__module__") = "tinfer";
    py::class_<PythonContext>(module, "Context",
                              "Symbols, hints and assumptions that last from call to call.")
        .def(py::init(make_context), py::arg("target") = "auto", py::kw_only(),
             py::arg("hints") = py::none())
        .def_property_readonly(
            "infer", [](const PythonContext &context) { return infer_function(context.target); })
        .def("declare", &PythonContext::declare, py::arg("name"), py::kw_only(),
             py::arg("min") = py::none(), py::arg("max") = py::none(), py::arg("hint") = py::none())
        .def("assume", &PythonContext::assume, py::arg("relation"))
        .def_property_readonly("assumptions", assumptions_for(std::nullopt))
        .def_property_readonly("guards", assumptions_for(TINFER_REASON_GUARD))
        .def_property_readonly("guesses", assumptions_for(TINFER_REASON_GUESS))
        .def("bounds", &PythonContext::bounds, py::arg("size"))
        .def("hint", &PythonContext::hint, py::arg("size"))
        .def("evaluate", &PythonContext::evaluate, py::arg("size"), py::arg("values"))
        .def("simplify", &PythonContext::simplify, py::arg("size"))
        .attr("__module__") = "tinfer";
    module.attr("infer") = infer_function(make_target("auto"));
}

} // namespace tinfer::python
