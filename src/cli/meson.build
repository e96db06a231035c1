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
)

# The run path lets the command load libtinfer-torch, which it is not linked with.
tinfer_command = executable(
  'tinfer',
  cli_sources,
  c_args: '-DHAS_FALLBACK=@0@'.format('tinfer-torch' in libraries),
  include_directories: '..',
  dependencies: [tinfer_dep, dependency('libcjson'), dependency('dl')],
  build_rpath: '$ORIGIN/../torch',
  install_rpath: '$ORIGIN' / '..' / get_option('libdir'),
  install: true,
)
