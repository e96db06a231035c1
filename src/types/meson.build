core_sources += files(
  'dtype.c',
  'dtype_properties.c',
  'promotion.c',
  'status.c',
  'text.c',
)
