family_sources += files('matmul.c')
bindings += files('matmul.bind')
