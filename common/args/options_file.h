// A daemon's options, as `key = value` lines.
#pragma once

#include "common/args/args.h"

namespace sublet::args {

using FileValues = std::map<std::string, std::string>;

// By option name. A flag that the file turns off is left out. `path` is for the error, "bad_options_file".
Result<FileValues> parse_options_file(const Program& program, std::string_view text, std::string_view path);

}  // namespace sublet::args
