/* What tinfer.meta needs of the extension. */
#ifndef TINFER_TORCH_PYTHON_META_HPP
#define TINFER_TORCH_PYTHON_META_HPP

#include "torch/python/spec.hpp"

namespace tinfer::python
{

void define_meta(py::module_ &module);

} // namespace tinfer::python

#endif
