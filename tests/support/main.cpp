// The entry point of every Catch2 executable.
#if JAGGED_TEST_CATCH_MAJOR >= 3
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

/// Why the tests cannot run here, or null. The back end under test defines it.
const char* reason_to_skip();

int main(int argc, char** argv) {
  if (const char* reason = reason_to_skip()) {
    std::printf("skipped: %s\n", reason);
    return 77;
  }
  return Catch::Session().run(argc, argv);
}
