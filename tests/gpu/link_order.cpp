#include "link_order.hpp"

bool works_in_cpp_file() { return works_here(); }
