torch_sources += files('answers.cpp', 'attention.cpp', 'fallback.cpp', 'gpu.cpp', 'kernels.cpp')
