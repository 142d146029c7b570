// Dense math on views of float or double, on the CPU. Needs Eigen 3.4 or later: link `jagged::eigen`.
#pragma once

#include "jagged.hpp"

JAGGED_DETAIL_BEGIN_HEADER

#include "dense/batch_norm.hpp"
#include "dense/convolution.hpp"
#include "dense/elementwise.hpp"
#include "dense/gamma.hpp"
#include "dense/matmul.hpp"
#include "dense/pooling.hpp"
#include "dense/sums.hpp"

JAGGED_DETAIL_END_HEADER
