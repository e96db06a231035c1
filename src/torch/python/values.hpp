/* From Python's objects straight to values, without IValues between, and back. */
#ifndef TINFER_TORCH_PYTHON_VALUES_HPP
#define TINFER_TORCH_PYTHON_VALUES_HPP

#include "torch/python/spec.hpp"

#include <tinfer/adapter.hpp>

namespace tinfer::python
{

/* What a parameter makes of a string, an int, an empty list or an object that is no value. */
enum class Wanted { tensor, size, device, dtype, string, opaque, anything };

/* Holds the values of one call. They borrow from the Python objects. */
class Values
{
public:
    explicit Values(tinfer_context *lasting = nullptr) : dims(lasting)
    {
    }

    tinfer_value read(PyObject *object, Wanted wanted, int depth = 0);

    Memory memory;
    Dims dims;

private:
    tinfer_value read_tensor(PyObject *object);
    tinfer_value read_list(PyObject *list, Wanted wanted, int depth);
    tinfer_value read_string(PyObject *object, Wanted wanted);
    tinfer_value read_rare(PyObject *object, Wanted wanted);

    c10::SmallVector<py::object, 8> kept_;
};

/* With a TensorSpec for each tensor, and None for a generator or an opaque value. */
py::object object_of(tinfer_value value, Dims &dims);

} // namespace tinfer::python

#endif
