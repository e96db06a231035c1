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
cc.has_header('uthash.h', required: true)
math_dep = cc.find_library('m')

public_includes = include_directories('include')
private_includes = include_directories('include', 'src')

subdir('python')

core_sources = []
subdir('src/types')
subdir('src/rules')
subdir('src/infer')
subdir('src/notation')
subdir('src/tensor')

library_options = {'gnu_symbol_visibility': 'hidden', 'install': true, 'install_rpath': '$ORIGIN'}
if get_option('wheel')
  # A wheel holds no symbolic links.
  library_options += {'install_dir': package_dir}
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
subdir('src/onnx')
subdir('src/torch')

if get_option('wheel')
  subdir_done()
endif

subdir('src/cli')
subdir('python/tinfer/prober/learning')
subdir('packaging')
subdir('tests')
if not meson.is_subproject()
  subdir('examples')
endif
subdir('bench')

# All that scripts/tinfer and scripts/python need, without the tests, examples and benchmarks.
product = [tinfer_command, prober_bridge] + torch_products
foreach _, built : libraries
  product += built
endforeach
alias_target('product', product)
