/* tinfer.TensorSpec: a descriptor as a Python object, whose attributes are made when asked for. */
#ifndef TINFER_TORCH_PYTHON_SPEC_HPP
#define TINFER_TORCH_PYTHON_SPEC_HPP

#include <pybind11/pybind11.h>
#include <tinfer/tinfer.h>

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

py::object make_spec_type();

/* The sizes and strides must be known. */
py::object new_spec(const tinfer_tensor &given);

/* For an output of `op` that is a tensor. */
py::object new_spec(const tinfer_op *op, const tinfer_output &output);

/* Null for any other object. */
const tinfer_tensor *spec_tensor(py::handle object);

py::object dtype_object(tinfer_dtype dtype);

/* A torch.device, or its name. */
tinfer_device device_argument(py::handle object);

} // namespace tinfer::python

#endif
