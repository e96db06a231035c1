family_sources += files(
  'assertion.c',
  'conversion.c',
  'creation.c',
  'query.c',
  'random.c',
  'sequence.c',
)
bindings += files('conversion.bind', 'factory.bind', 'query.bind', 'random.bind')
