executable('lazy', 'lazy.c', dependencies: tinfer_dep)
if has_torch
  executable('backend', 'backend.cpp', dependencies: tinfer_torch_dep)
  executable('train', 'train.cpp', dependencies: tinfer_torch_dep)
endif
