// Dense math on views of float or double, on the CPU. Needs Eigen 3.4 or later: link `jagged::eigen`.
#pragma once

#include <jagged/jagged.hpp>

#include <jagged/core/begin_header.inc>

#include <jagged/dense/batch_norm.hpp>
#include <jagged/dense/convolution.hpp>
#include <jagged/dense/elementwise.hpp>
#include <jagged/dense/gamma.hpp>
#include <jagged/dense/matmul.hpp>
#include <jagged/dense/pooling.hpp>
#include <jagged/dense/sums.hpp>

#include <jagged/core/end_header.inc>
