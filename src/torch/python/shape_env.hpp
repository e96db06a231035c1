/* The ShapeEnv's side of torch/symints.hpp. */
#ifndef TINFER_TORCH_PYTHON_SHAPE_ENV_HPP
#define TINFER_TORCH_PYTHON_SHAPE_ENV_HPP

namespace tinfer::python
{

/* From then on, tinfer.infer and the adapter take SymInts. */
void serve_shape_envs();

} // namespace tinfer::python

#endif
