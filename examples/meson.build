executable('lazy', 'lazy.c', dependencies: tinfer_dep)
if has_torch
  executable('backend', 'backend.cpp', dependencies: tinfer_torch_dep, override_options: cpp_options)
  executable('train', 'train.cpp', dependencies: tinfer_torch_dep, override_options: cpp_options)
endif
