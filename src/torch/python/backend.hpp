/* What tinfer.backend needs of the delayed device. */
#ifndef TINFER_TORCH_PYTHON_BACKEND_HPP
#define TINFER_TORCH_PYTHON_BACKEND_HPP

#include <torch/csrc/utils/pybind.h>

namespace tinfer::python
{

void define_backend(py::module_ &module);

} // namespace tinfer::python

#endif
