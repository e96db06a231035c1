onnx_families = files(
  'elementwise.c',
  'factories.c',
  'features.c',
  'indexing.c',
  'layers.c',
  'products.c',
  'reshaping.c',
  'sampling.c',
  'sequences.c',
  'slicing.c',
  'windows.c',
)
core_sources += onnx_families + files('contents.c', 'folding.c', 'onnx_rule.c', 'progressions.c')
core_sources += custom_target(
  'onnx_rows',
  input: ['onnx-1.22.table', 'onnx.bind', onnx_families],
  output: 'onnx_rows.c',
  command: [generate, 'onnx', '@OUTDIR@', '@INPUT@'],
  env: generator_environment,
  depend_files: generator_sources,
)
