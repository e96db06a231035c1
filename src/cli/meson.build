cli_sources = files(
  'answer.c',
  'answer_json.c',
  'answer_text.c',
  'cli.c',
  'dtype.c',
  'infer.c',
  'lines.c',
  'main.c',
  'ops.c',
  'premises.c',
  'setup.c',
)

cli_libraries = []
if 'tinfer-onnx' in libraries
  cli_sources += files('onnx.c', 'onnx_json.c', 'onnx_report.c', 'replace.c')
  cli_libraries += libtinfer_onnx
endif

# The run path lets the command load libtinfer-torch, which it is not linked with.
tinfer_command = executable(
  'tinfer',
  cli_sources,
  c_args: [
    '-DHAS_FALLBACK=@0@'.format('tinfer-torch' in libraries),
    '-DHAS_ONNX=@0@'.format(cli_libraries.length()),
  ],
  link_with: cli_libraries,
  include_directories: '..',
  dependencies: [tinfer_dep, dependency('libcjson'), dependency('dl')],
  build_rpath: '$ORIGIN/../torch',
  kwargs: command_options,
)
