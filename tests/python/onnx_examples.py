"""Small ONNX models in ONNX's text syntax. Run this to write them as the seeds of tests/fuzz."""

from pathlib import Path

import onnx.parser

SEEDS = Path(__file__).parents[1] / "fuzz" / "seeds" / "onnx"


def model_of(text, opset=18):
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "ai.onnx.ml" : 3, "local" : 1]>'
    return onnx.parser.parse_model(header + text)


EXAMPLES = {
    "windows": """
        g (float[batch,height,width,4] x) => (float[?,?,?] windows)
          <int64[1] one = {1}, int64[1] three = {3}, int64[2] size = {7,7}, int64[2] zeros = {0,0},
           int64[2] axes = {1,2}, int64[3] flat = {-1,49,4}, int64[1] open = {-1}> {
            shape = Shape(x)
            image = Slice(shape, one, three)
            over = Mod(image, size)
            short = Sub(size, over)
            missing = Mod(short, size)
            pads = Concat<axis = 0>(zeros, missing)
            padded = Pad(x, pads, , axes)
            windows = Reshape(padded, flat)
            is_open = Equal(shape, open)
            same = Where(is_open, one, shape)
            again = Expand(x, same)
        }""",
    "scales": """
        g (float[batch,3,height,width] x, float[4,3,3,3] w) => (float[?,?,?,?] resized)
          <float[4] scales = {1,1,1.5,0.5}, float three = {3}, int64 last = {-1}, int64 zero = {0},
           int64 two = {2}> {
            features = Conv<strides = [2,2], pads = [1,1,1,1]>(x, w)
            resized = Resize(features, , scales)
            shape = Shape(x)
            width = Gather(shape, last)
            real = Cast<to = 1>(width)
            third = Div(real, three)
            rounded = Ceil(third)
            count = Cast<to = 7>(rounded)
            evens = Range(zero, count, two)
            found = NonZero(x)
        }""",
    "branches": """
        g (float[n,4] x, bool flag) => (float[?,?] either, float[?,?] known) {
            either = If(flag) <
                then_branch = t () => (float[?,?] a) { a = Concat<axis = 1>(x, x) },
                else_branch = e () => (float[?,?] b) { b = Relu(x) }>
            size = Size(x)
            zero = Constant<value_int = 0>()
            has_any = Greater(size, zero)
            known = If(has_any) <
                then_branch = t () => (float[?,?] c) { c = Transpose(x) },
                else_branch = e () => (float[?,?] d) { d = Identity(x) }>
        }""",
    "loops": """
        g (float[n,4] x, float[4] start) => (float[?,?] grown, float[?,?] rows, float[?,?] sums) {
            shape = Shape<end = 1>(x)
            count = Squeeze(shape)
            empty = SequenceEmpty()
            grown, list, rows = Loop(count, , x, empty) <
                body = b (int64 i, bool go, float[?,?] all, seq(float[?]) items)
                    => (bool on, float[?,?] more, seq(float[?]) longer, float[?] row) {
                    on = Identity(go)
                    more = Concat<axis = 0>(all, x)
                    row = Gather(x, i)
                    longer = SequenceInsert(items, row)
                }>
            total, sums = Scan<num_scan_inputs = 1, scan_output_axes = [1],
                body = s (float[?] sum, float[?] next) => (float[?] added, float[?] shown) {
                    added = Add(sum, next)
                    shown = Identity(added)
                }>(start, x)
            negated = SequenceMap<
                body = m (float[?] item) => (float[?] minus) { minus = Neg(item) }>(list)
        }""",
    "functions": """
        g (float[a,b] x) => (float[?,?] wide, float[?,?] tall) {
            wide = local.Twice<along = 1>(x)
            tall = local.Twice(wide)
            unknown = local.Mystery(x)
        }
        <domain: "local", opset_import: ["" : 18, "local" : 1]>
        Twice <along: int = 0> (x) => (y) { y = local.Join<axis: int = @along>(x, x) }
        <domain: "local", opset_import: ["" : 18]>
        Join <axis> (left, right) => (y) { y = Concat<axis: int = @axis>(left, right) }""",
    "cases": """
        g (float[a,b,2] x, float[c,1,1] other, float["a + 1"] mask, float["floor(a/2)"] half,
           int64 at) => (float[?,?] flat)
          <int64[1] open = {-1}, int64 one = {1}, float[n,?,2] sum, float[0] low> {
            sum = Add(x, other)
            sizes = Shape<end = 2>(x)
            rows = ReduceProd(sizes)
            wanted = Concat<axis = 0>(rows, open)
            flat = Reshape(x, wanted)
            pooled = MaxPool<kernel_shape = [2], strides = [2]>(x)
            low = Min(mask, half)
            after = Add(at, one)
            window = Range(at, after, one)
        }""",
    "containers": """
        g (float[n,3] x, optional(seq(int64[2])) maybe, map(string, float[]) counts)
          => (seq(map(int64, float[])) zipped) <int64[2] parts = {1,2}, int64 last = {-1}> {
            pieces = SplitToSequence<axis = 1>(x, parts)
            piece = SequenceAt(pieces, last)
            pairs = OptionalGetElement(maybe)
            boxed = Optional(piece)
            zipped = ai.onnx.ml.ZipMap<classlabels_int64s = [0,1,2]>(x)
            vector = ai.onnx.ml.DictVectorizer<string_vocabulary = ["a","b"]>(counts)
        }""",
}

if __name__ == "__main__":
    for name, text in EXAMPLES.items():
        (SEEDS / f"{name}.onnx").write_bytes(model_of(text).SerializeToString())
