torch_sources += files('autocast.cpp', 'device.cpp', 'dispatch.cpp', 'kernels.cpp', 'random.cpp')
