// Attention and matrix products within sequences, on the CPU. Needs only the standard library.
#pragma once

#include <jagged/jagged.hpp>

#include <jagged/core/begin_header.inc>

#include <jagged/attention/attention.hpp>
#include <jagged/attention/merge.hpp>
#include <jagged/attention/products.hpp>

#include <jagged/core/end_header.inc>
