// Dense math on views of float or double, on the CPU. Needs Eigen 3.4 or later: link `jagged::eigen`.
#pragma once

#include "jagged.hpp"

#include <jagged/core/begin_header.inc>

#include "dense/batch_norm.hpp"
#include "dense/convolution.hpp"
#include "dense/elementwise.hpp"
#include "dense/gamma.hpp"
#include "dense/matmul.hpp"
#include "dense/pooling.hpp"
#include "dense/sums.hpp"

#include <jagged/core/end_header.inc>
