// The rules that settings must meet.
#pragma once

#include "common/base/result.h"
#include "controller/settings/refusal.h"
#include "sublet/v1/settings.pb.h"

namespace sublet::controller {

// validate_settings, for settings that came from text.
Result<> validate_settings(const v1::Settings& settings, const SourceLines& lines);

}  // namespace sublet::controller
