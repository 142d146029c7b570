// The adapter for libtorch.
#include <jagged/interop/torch.hpp>

#include "../checks.hpp"

int main() {
  const jagged::cpu dev;
  const auto x = typed<at::Tensor>(jagged::to_torch(floats{1, 2, 3}));
  const auto values = typed<jagged::any_view>(jagged::from_torch(x)).as<float>();
  EQUAL(values, {1, 2, 3});
  HOLDS(jagged::to_torch(values, 0).data_ptr() == x.data_ptr());
  REFUSED(jagged::to_torch(jagged::flip(values, 0)));

  const auto ours = jagged::packed_from_lengths(dev, ints{1, 2}).over(jagged::unsqueeze(values, 1));
  const auto theirs = typed<torch::nn::utils::rnn::PackedSequence>(jagged::to_torch(dev, ours));
  const auto back = typed<jagged::batch<jagged::packed<>, float, 2>>(jagged::packed_from_torch<float>(dev, theirs));
  EQUAL(jagged::lengths_of(dev, back.layout()), {1, 2});
  const auto flat = jagged::to_torch(dev, ours.layout().over(values), 0);
  EQUAL(jagged::packed_from_torch<float, 1>(dev, flat).values(), {1, 2, 3});
  REFUSED(jagged::to_torch(dev, jagged::packed_from_lengths(dev, ints{3, 0}).over(values)));
}
