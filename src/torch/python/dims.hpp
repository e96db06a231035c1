/* A dim in Python: an int, a torch.SymInt, or the text of an expression such as "2*seq". */
#ifndef TINFER_TORCH_PYTHON_DIMS_HPP
#define TINFER_TORCH_PYTHON_DIMS_HPP

#include "torch/symints.hpp"

#include <pybind11/pybind11.h>

namespace tinfer::python
{

namespace py = pybind11;

/* Takes a new reference, or throws the pending Python error for null. */
inline py::object owned(PyObject *object)
{
    if (!object)
        throw py::error_already_set();
    return py::reinterpret_steal<py::object>(object);
}

/* A context for symbols alone, which takes its options from another before each call. */
std::shared_ptr<tinfer_context> symbols_context();

/* Nothing where there is no bound but the library's own. */
std::pair<std::optional<int64_t>, std::optional<int64_t>> bounds_of(tinfer_context *context,
                                                                    tinfer_dim dim);

/* A stride, an offset and a storage's size are of the layout. */
enum class DimRole { size, layout };

/* The dims of one call. Its symbols are either all SymInts or all names. */
class Dims
{
public:
    /* Without a `lasting` context for them, names last for this call alone. */
    explicit Dims(tinfer_context *lasting = nullptr) : names_(lasting)
    {
    }

    /* For dims that may belong to any context, and so whose names are not taken for 1 or more. */
    static Dims without_bounds();

    /* An int must not be negative. */
    tinfer_dim read(py::handle object, DimRole role = DimRole::size);
    const tinfer_tensor *describe(const c10::TensorImpl &impl, Memory &memory);
    py::object object_of(tinfer_dim dim, DimRole role = DimRole::size);

    /* A value in the notation, for the caller to free; null after an error. */
    tinfer_value *parse(std::string_view text, tinfer_error &error);

    /* That of the dims that were read; it may be null while all are numbers. */
    tinfer_context *context() const;

    /* As infer_in, under the target and options of `options`. The error needs no context. */
    tinfer_status infer(Memory &memory, tinfer_context *options, const tinfer_op *op,
                        c10::ArrayRef<tinfer_value> args, tinfer_result &result);

private:
    tinfer_context *names();

    SymbolicCall symints_;
    tinfer_context *names_;
    std::shared_ptr<tinfer_context> own_names_;
    bool has_read_names_ = false, has_bounds_ = true;
};

} // namespace tinfer::python

#endif
