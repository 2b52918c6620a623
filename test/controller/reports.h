// Reports as healthy agents send them, for tests to spoil.
#pragma once

#include "common/base/time.h"
#include "common/slurm/hardware.h"
#include "sublet/v1/agent.pb.h"
#include "sublet/v1/api.pb.h"

namespace sublet::test {

inline const Time kNow = Time(std::chrono::seconds(1'800'000'000));

inline void set_memory(v1::Hardware& hardware, uint32_t total_mib) {
  hardware.set_memory_total_mib(total_mib);
  hardware.set_memory_mib(slurm::memory_with_margin(total_mib));
}

inline v1::Hardware hardware_with(int gpus) {
  v1::Hardware hardware;
  hardware.set_cpus(96);
  hardware.set_boards(1);
  hardware.set_sockets_per_board(2);
  hardware.set_cores_per_socket(24);
  hardware.set_threads_per_core(2);
  set_memory(hardware, 257'600);
  for (int minor = 0; minor < gpus; ++minor) {
    auto& gpu = *hardware.add_gpus();
    gpu.set_type("h100");
    gpu.set_file(fmt::format("/dev/nvidia{}", minor));
  }
  return hardware;
}

// "gpuNN" has two GPUs and the address 10.0.1.N. Any other machine has none, and 10.0.0.1.
inline v1::MachineReport machine_report(const std::string& name) {
  const bool has_gpus = name.starts_with("gpu");
  v1::MachineReport machine;
  machine.set_hostname(name);
  machine.set_address(has_gpus ? fmt::format("10.0.1.{}", std::stoi(name.substr(3))) : "10.0.0.1");
  *machine.mutable_hardware() = hardware_with(has_gpus ? 2 : 0);
  machine.set_hardware_from_slurmd(true);
  machine.mutable_cgroups()->set_version(2);
  machine.mutable_cgroups()->set_cpuset(true);
  machine.mutable_cgroups()->set_memory(true);
  return machine;
}

// Every lane has settled on `stamp`.
inline v1::Report settled_report(const std::string& name, v1::Phase phase, const v1::Stamp& stamp) {
  v1::Report report;
  *report.mutable_machine() = machine_report(name);
  *report.mutable_probed_for() = stamp;
  report.mutable_host()->set_slurm_version("22.05.8");
  report.mutable_host()->set_slurm_uid(64030);
  report.mutable_handover()->set_phase(phase);
  for (auto* lane : {report.mutable_host()->mutable_progress(), report.mutable_head()->mutable_progress(),
                     report.mutable_handover()->mutable_progress()}) {
    *lane->mutable_stamp() = stamp;
    lane->set_settled(true);
  }
  return report;
}

inline void add_row(v1::Report& head, const std::string& node, const std::string& state) {
  auto& row = *head.mutable_head()->mutable_watch()->add_nodes();
  row.set_name(node);
  row.set_state(state);
}

inline void add_job(v1::Report& head, const std::string& id, const std::string& nodes) {
  auto& job = *head.mutable_head()->mutable_watch()->add_jobs();
  job.set_id(id);
  job.set_nodes(nodes);
}

// With no nodes, all of them.
inline v1::SetupRequest setup_request(const std::string& nodes, const std::string& head = "head") {
  v1::SetupRequest request;
  request.set_head(head);
  request.set_nodes(nodes);
  request.set_all_nodes(nodes.empty());
  return request;
}

}  // namespace sublet::test
