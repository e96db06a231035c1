core_sources += files(
  'argument_tags.c',
  'call.c',
  'checks.c',
  'dims.c',
  'dtype_rule.c',
  'dtype_vocabulary.c',
  'exported.c',
  'images.c',
  'layout.c',
  'outputs.c',
  'overlap.c',
  'shape.c',
)
