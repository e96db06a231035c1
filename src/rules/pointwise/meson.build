family_sources += files('activation.c', 'arithmetic.c', 'iterator.c', 'optimizer.c', 'selection.c')
bindings += files('activation.bind', 'binary.bind', 'foreach.bind', 'optimizer.bind', 'unary.bind')
