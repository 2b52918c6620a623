// Commits the fault that its argument names, and exits 0 unless a sanitizer stops it.
#include <climits>
#include <string_view>
#include <thread>

int main(int /*argc*/, char** argv) {
  const std::string_view fault = argv[1];
  int* number = new int(INT_MAX - 1);
  if (fault == "race") {
    const std::jthread first([=] { *number = 1; });
    const std::jthread second([=] { *number = 2; });
  }
  if (fault == "overflow") *number += 2;
  if (fault == "leak") std::jthread([] { new int[100]; }).join();
  delete number;
  if (fault == "use-after-free") *number = 0;
}
