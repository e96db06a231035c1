project(
  'tinfer',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'optimization=2', 'debug=false'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_POSIX_C_SOURCE=200809L',
  '-DTINFER_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-Wshadow=local', '-Wvla', '-fno-semantic-interposition'),
  language: 'c',
)
math_dep = cc.find_library('m')

public_includes = include_directories('include')
private_includes = include_directories('include', 'src')
cc.has_header('uthash.h', include_directories: public_includes, required: true)

subdir('python')

core_sources = []
subdir('src/types')
subdir('src/rules')
subdir('src/infer')
subdir('src/notation')
subdir('src/tensor')

library_options = {'gnu_symbol_visibility': 'hidden', 'install': true, 'install_rpath': '$ORIGIN'}
command_options = {'install': true, 'install_rpath': '$ORIGIN' / '..' / get_option('libdir')}
if get_option('wheel')
  # All lies in the package's folder. A wheel holds no symbolic links, and takes files as they were
  # linked, without their install_rpath.
  library_options += {'install_dir': package_dir}
  command_options = {'install': true, 'install_dir': package_dir}
  add_project_link_arguments('-Wl,-rpath,$ORIGIN', language: ['c', 'cpp'])
else
  # The soname changes only when the ABI breaks.
  library_options += {'soversion': '0'}
endif

libtinfer = shared_library(
  'tinfer',
  core_sources,
  # Loops here run over a few dims, where vector code and calls of memcpy cost more than they save.
  # Nothing is thrown through the library, and unwind tables would be a tenth of its size.
  c_args: cc.get_supported_arguments(
    '-fno-asynchronous-unwind-tables',
    '-fno-tree-vectorize',
    '-fno-tree-loop-distribute-patterns',
  ),
  include_directories: private_includes,
  dependencies: [math_dep, dependency('threads')],
  link_args: cc.get_supported_link_arguments('-Wl,-z,pack-relative-relocs'),
  kwargs: library_options,
)
tinfer_dep = declare_dependency(link_with: libtinfer, include_directories: public_includes)
libraries = {'tinfer': libtinfer}
alias_target('library', libtinfer)
# The copy of the sources in an installed package ends here: it serves only the prober.
if not import('fs').is_dir('packaging')
  subdir_done()
endif

subdir('src/onnx')
subdir('src/torch')
subdir('python/tinfer/prober/learning')
has_command = dependency('libcjson', required: get_option('command')).found()
if has_command
  subdir('src/cli')
endif

# All that scripts/tinfer and scripts/python need, without the tests, examples and benchmarks.
product = [prober_bridge] + torch_products + (has_command ? [tinfer_command] : [])
foreach _, built : libraries
  product += built
endforeach
alias_target('product', product)

if get_option('wheel')
  subdir('packaging/wheel')
  subdir_done()
endif

subdir('packaging')
subdir('tests')
if not meson.is_subproject()
  subdir('examples')
endif
if has_command
  subdir('bench')
endif
