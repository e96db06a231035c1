hot_sources += files(
  'alias.c',
  'expand.c',
  'join.c',
  'permute.c',
  'reshape.c',
  'slice.c',
  'triangle.c',
  'write_through.c',
)
family_sources += files(
  'contents.c',
  'diagonal.c',
  'grid.c',
  'rearrange.c',
  'sequences.c',
  'split.c',
  'storage.c',
)
bindings += files('copy.bind', 'view.bind')
