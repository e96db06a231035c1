subdir('kit')
subdir('targets')
subdir('aten')
subdir('onnx')
