/* tinfer.TensorSpec: a descriptor as a Python object, whose attributes are made when asked for. */
#ifndef TINFER_TORCH_PYTHON_SPEC_HPP
#define TINFER_TORCH_PYTHON_SPEC_HPP

#include "torch/python/dims.hpp"

namespace tinfer::python
{

py::object make_spec_type();

/* The sizes and strides must be known. */
py::object new_spec(const tinfer_tensor &given, Dims &dims);

/* For an output of `op` that is a tensor. */
py::object new_spec(const tinfer_op *op, const tinfer_output &output, Dims &dims);

/* Null for any other object. */
const tinfer_tensor *spec_tensor(py::handle object, Dims &dims, Memory &memory);

py::object dtype_object(tinfer_dtype dtype);

/* A torch.device, or its name. */
tinfer_device device_argument(py::handle object);

} // namespace tinfer::python

#endif
