// on_gpu TARGET PROGRAM [ARGUMENT...] runs the program with HEDDLE_TARGET set, or tells ctest that
// the test is skipped because there is no such GPU.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "heddle/device.hpp"

int main(int count, char** arguments) {
  constexpr int skipped = 77;
  if (count < 3) {
    std::fputs("usage: on_gpu TARGET PROGRAM [ARGUMENT...]\n", stderr);
    return EXIT_FAILURE;
  }
  try {
    heddle::device_for(arguments[1]);
  } catch (const heddle::Error& error) {
    std::puts(error.what());
    return heddle::gpu_count() == 0 ? skipped : EXIT_FAILURE;
  }
  setenv("HEDDLE_TARGET", arguments[1], 1);
  execv(arguments[2], arguments + 2);
  std::perror(arguments[2]);
  return EXIT_FAILURE;
}
