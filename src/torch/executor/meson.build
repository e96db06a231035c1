torch_sources += files('executor.cpp')
