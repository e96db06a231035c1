/* einsum's equations, and the layouts and dtypes that its steps leave. */
#include "support/expect.h"

Test(einsum, one_operand_is_viewed_unless_it_is_summed)
{
    expect("einsum(\"ij->ji\", [f32[2,3]])", "f32[3,2][1,3]@tensors");
    expect("einsum(\"ba\", [f32[2,3]+1])", "f32[3,2][1,3]+1@tensors");
    expect("einsum(\"ii->i\", [f32[4,4]])", "f32[4][5]@tensors");
    expect("einsum(\"ii\", [f32[4,4]])", "f32[]");
    expect("einsum(\"i...->...\", [f32[2,3,4]])", "f32[3,4]");
    expect("einsum(\"\", [f32[]])", "f32[]@tensors");
}

Test(einsum, the_last_product_gives_the_layout)
{
    expect("einsum(\"bij,bjk->bik\", [f32[2,3,4], f32[2,4,5]])", "f32[2,3,5]");
    expect("einsum(\"bij,bjk->ibk\", [f32[2,3,4], f32[2,4,5]])", "f32[3,2,5][5,15,1]");
    expect("einsum(\"ij,jk->ki\", [f32[3,4], f32[4,5]])", "f32[5,3]");
    expect("einsum(\"abj,jk->akb\", [f32[2,3,4], f32[4,5]])", "f32[2,5,3][15,1,5]");
    expect("einsum(\"ij,ij->ji\", [f32[3,4], f32[3,4]])", "f32[4,3][1,4]");
    expect("einsum(\"i j, k l -> k i\", [f32[3,4], f32[5,6]])", "f32[5,3]");
    expect("einsum(\"...ij,...jk\", [f32[7,1,3,4], f32[2,4,5]])", "f32[7,2,3,5][30,5,10,1]");
    expect("einsum(\"Aa,aB\", [f32[3,1], f32[4,5]])", "f32[3,5]");
}

Test(einsum, a_path_orders_the_products)
{
    expect("einsum(\"ai,bij,cj->abc\", [f32[2,5], f32[3,5,6], f32[4,6]])", "f32[2,3,4]");
    expect("einsum(\"ai,bij,cj->abc\", [f32[2,5], f32[3,5,6], f32[4,6]], path=[2, 1, 0, 1])",
           "f32[2,3,4]");
    expect_error("einsum(\"i,i\", [f32[2], f32[2]], path=[0])", "2 items");
    expect_error("einsum(\"i,i\", [f32[2], f32[2]], path=[0, 2])", "cannot contract");
}

Test(einsum, each_step_has_its_own_dtype_rule)
{
    expect("einsum(\"ij->i\", [i16[2,3]])", "i64[2]");
    expect("einsum(\"i,j\", [i16[2], f64[3]])", "f64[2,3]");
    expect("einsum(\"ij,jk\", [i16[2,3], i16[3,4]])", "i16[2,4]");
    expect("einsum(\"ij,jk->k\", [i16[2,3], i64[3,4]])", "i64[4]");
    expect_error("einsum(\"ij,jk->k\", [i16[2,3], i16[3,4]])", "i64 with i16");
    expect_error("einsum(\"ij,jk\", [b8[2,3], b8[3,4]])", "b8");
    expect("einsum(\"ij,jk\", [f32[2,0], f64[0,4]])", "f64[2,4]");
}

Test(einsum, bad_equations)
{
    expect_error("einsum(\"i,j\", [f32[2]])", "more than the 1");
    expect_error("einsum(\"i\", [f32[2], f32[2]])", "2 operands");
    expect_error("einsum(\"i\", [f32[2,3]])", "rank 2");
    expect_error("einsum(\"i1\", [f32[2,3]])", "letters");
    expect_error("einsum(\"i..\", [f32[2,3]])", "dots");
    expect_error("einsum(\"i->j\", [f32[2]])", "no operand");
    expect_error("einsum(\"i->ii\", [f32[2]])", "repeats");
    expect_error("einsum(\"i->i,\", [f32[2]])", "one result");
    expect_error("einsum(\"ii\", [f32[2,3]])", "size 2");
    expect_error("einsum(\"i,i\", [f32[2], f32[3]])", "size 2");
}
