family_sources += files(
  'calculus.c',
  'distances.c',
  'histogram.c',
  'norms.c',
  'order.c',
  'reduce.c',
  'scan.c',
  'segments.c',
)
bindings += files('reduce.bind')
