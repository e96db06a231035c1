family_sources += files(
  'advanced.c',
  'embedding.c',
  'gather.c',
  'masked.c',
  'search.c',
  'slices.c',
)
bindings += files('index.bind')
