#include <Eigen/Core>
#include <jagged/jagged.hpp>

int main() { return jagged::view(Eigen::Vector2f(1, 2).data(), 2)[1] == 2 ? 0 : 1; }
