torch_sources += files('executor.cpp', 'kinds.cpp', 'rehearsal.cpp', 'settings.cpp')
