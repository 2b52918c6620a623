// How two versions of the settings differ, key by key.
#pragma once

#include "sublet/v1/api.pb.h"

namespace sublet::cli {

// Its details are a line per key, sorted: "slurm.nodes: gpu01 -> gpu[01-02]".
v1::Change compare_settings(const v1::SettingsDocument& before, const v1::SettingsDocument& after);

}  // namespace sublet::cli
