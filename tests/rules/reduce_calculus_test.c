/* Differences, gradients and integrals. */
#include "support/expect.h"

Test(calculus, differences_keep_the_order_of_dims)
{
    expect("diff(f32[4,6][1,4])", "f32[4,5][1,4]");
    expect("diff(f32[4,6][1,4], 3, 0)", "f32[1,6][1,1]");
    expect("diff(f32[4,6], 9)", "f32[4,0]");
    expect("diff(f32[4,6][1,4], 1, 1, f32[4,2], f32[4,1])", "f32[4,8]");
    expect("diff(f32[4,6][1,4], 0)", "f32[4,6][1,4]");
    expect("diff(f32[4,0])", "f32[4,0]@self");
    expect("diff.out(f32[4,6][1,4], 0, out=f32[0])", "f32[4,6]@out");
    expect_error("diff.out(f32[0], out=f32[0])", "elements along dim 0");
    expect_error("diff(f32[4,6], 1, 1, f32[3,2])", "prepend");
    expect_error("diff(f32[4,6], -1)", "n to be");
}

Test(calculus, gradients_are_joined_from_three_pieces)
{
    expect("gradient.scalarint(f32[3,4][1,3])", "[f32[3,4], f32[3,4]]");
    expect("gradient.scalarrayint(f32[3,4], spacing=[1.0+1.0j, 2])", "[c64[3,4], f32[3,4]]");
    expect("gradient.array(f32[2,3,4,5][60,1,15,3], dim=[1, 2])",
           "[f32[2,3,4,5][60,1,15,3], f32[2,3,4,5][60,1,15,3]]");
    expect("gradient.array(f32[2,3,4,5][60,1,15,3], dim=[1, 2], edge_order=2)",
           "[f32[2,3,4,5], f32[2,3,4,5][60,1,15,3]]");
    expect("gradient.tensorarray(f32[3,4], spacing=[f32[4]], dim=[1])", "[f32[3,4]]");
    expect("gradient.tensorarray(i32[3,4], spacing=[f64[3], i16[4]], dim=[0, 1])",
           "[f64[3,4], f32[3,4]]");
    expect("gradient.tensorarray(f32[3,4], spacing=[f32[6]], dim=[0])", "[f32[6,4]]");
    expect_error("gradient.tensorarray(f32[3,4], spacing=[f32[6]], dim=[1])", "broadcast");
    expect_error("gradient.scalarrayint(f32[3,4], spacing=[1.0])", "2 items");
    expect_error("gradient.array(f32[2,4], dim=[0], edge_order=2)", "size 3 or more");
    expect_error("gradient.array(f32[4], dim=[0], edge_order=3)", "edge_order");
}

Test(calculus, trapezoids)
{
    expect("trapezoid.dx(f32[3,4], dim=0)", "f32[4]");
    expect("trapezoid.x(f32[3,0], f32[5])", "f32[3]");
    expect("trapezoid.x(i32[3,0], i32[3,0])", "i32[3]");
    expect("trapezoid.x(i32[0,3], i32[0,3])", "f32[0]");
    expect("trapezoid.x(f32[1,4], f32[5,4])", "f32[5]");
    expect("trapezoid.x(f32[2,3,4], f32[3,4])", "f32[2,3]");
    expect_error("trapezoid.x(f32[3,4], f32[3])", "size 3");
    expect("cumulative_trapezoid.dx(f32[3,4][1,3])", "f32[3,3]");
    expect("cumulative_trapezoid.x(f32[3,4], f32[5,2,4], dim=0)", "f32[4,2,4]");
}
