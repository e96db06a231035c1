family_sources += files(
  'alias.c',
  'contents.c',
  'diagonal.c',
  'expand.c',
  'grid.c',
  'join.c',
  'permute.c',
  'rearrange.c',
  'reshape.c',
  'sequences.c',
  'slice.c',
  'split.c',
  'storage.c',
  'write_through.c',
)
bindings += files('copy.bind', 'view.bind')
