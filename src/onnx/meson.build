protobuf_dep = dependency('libprotobuf-c', required: get_option('onnx'))
protoc = find_program('protoc-c', required: get_option('onnx'))
if not protobuf_dep.found() or not protoc.found()
  subdir_done()
endif

wire = custom_target(
  'wire',
  input: 'wire.proto',
  output: ['wire.pb-c.c', 'wire.pb-c.h'],
  command: [protoc, '--proto_path', meson.current_source_dir(), '--c_out', '@OUTDIR@', 'wire.proto'],
)

libtinfer_onnx = shared_library(
  'tinfer-onnx',
  wire,
  'annotation.c',
  'arena.c',
  'bodies.c',
  'control.c',
  'declarations.c',
  'graph.c',
  'inputs.c',
  'labels.c',
  'lookup.c',
  'loop.c',
  'model.c',
  'node.c',
  'offsets.c',
  'repetition.c',
  'scan.c',
  'scope.c',
  'sizes.c',
  'spreading.c',
  'subgraph.c',
  'summary.c',
  'tensors.c',
  'type_reader.c',
  'type_text.c',
  'type_writer.c',
  'types.c',
  'unpack.c',
  'walk.c',
  include_directories: private_includes,
  dependencies: [tinfer_dep, protobuf_dep, math_dep],
  kwargs: library_options,
)
libraries += {'tinfer-onnx': libtinfer_onnx}
