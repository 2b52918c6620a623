#include <unistd.h>

#include <iostream>

#include "common/args/args.h"
#include "controller/cli/cli.h"

int main(int argc, char** argv) {
  const sublet::cli::Console console{std::cin, std::cout, std::cerr, isatty(STDOUT_FILENO) == 1};
  return sublet::cli::run(sublet::args::arguments(argc, argv), console);
}
