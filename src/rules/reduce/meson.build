hot_sources += files('order.c', 'reduce.c', 'scan.c')
family_sources += files('calculus.c', 'distances.c', 'histogram.c', 'norms.c', 'segments.c')
bindings += files('reduce.bind')
