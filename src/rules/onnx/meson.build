onnx_families = files(
  'elementwise.c',
  'factories.c',
  'features.c',
  'indexing.c',
  'layers.c',
  'products.c',
  'reshaping.c',
  'runtime/attention.c',
  'runtime/generation.c',
  'runtime/layers.c',
  'runtime/products.c',
  'runtime/quantized.c',
  'runtime/tensors.c',
  'runtime/windows.c',
  'sampling.c',
  'sequences.c',
  'slicing.c',
  'windows.c',
)
core_sources += onnx_families + files('contents.c', 'folding.c', 'onnx_rule.c', 'progressions.c')
core_sources += files('runtime/runtime_rule.c')
core_sources += custom_target(
  'onnx_rows',
  input: [
    ['onnx-1.22.table', 'onnx.bind'],
    ['runtime/onnxruntime-1.26.table', 'runtime/runtime.bind'],
    onnx_families,
  ],
  output: 'onnx_rows.c',
  command: [generate, 'onnx', '@OUTDIR@', '@INPUT@'],
  env: generator_environment,
  depend_files: generator_sources,
)
