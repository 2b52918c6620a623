// A settings file as any editor may have saved it, read as clean UTF-8.
#pragma once

#include <istream>
#include <string>

#include "common/base/result.h"

namespace sublet::cli {

// Drops a byte order mark and the CR of each CRLF, and reads UTF-16 that has a mark. `name` is for errors.
Result<std::string> decode_text(std::string_view bytes, std::string_view name);

// At most 1 MiB, and not empty. The path "-" is `standard_input`.
Result<std::string> read_settings_file(const std::string& path, std::istream& standard_input);

}  // namespace sublet::cli
