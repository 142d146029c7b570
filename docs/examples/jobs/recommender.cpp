#include "recommender.hpp"

int main(int argc, char** argv) {
  return compare<recommender::job, recommender::with_jagged, recommender::by_hand>(recommender::file, argc, argv);
}
