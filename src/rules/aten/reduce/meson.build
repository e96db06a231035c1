hot_sources += files('reduce.c')
family_sources += files(
  'calculus.c',
  'distances.c',
  'histogram.c',
  'norms.c',
  'order.c',
  'results.c',
  'scan.c',
  'segments.c',
)
bindings += files('reduce.bind')
