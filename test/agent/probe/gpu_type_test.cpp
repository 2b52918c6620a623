#include "agent/probe/gpu_type.h"

#include "test/support/results.h"

namespace sublet::agent {

TEST_CASE("a GPU's type is its model, whatever its brand, memory size and form factor") {
  for (const auto& [name, type] : std::vector<std::pair<std::string, std::string>>{
           {"GeForce GTX 680", "gtx680"},
           {"GeForce GTX TITAN X", "gtxtitanx"},
           {"GeForce 940MX", "gpu940mx"},
           {"Tesla P100-SXM2-16GB", "p100"},
           {"Tesla T4", "t4"},
           {"Quadro RTX 6000", "rtx6000"},
           {"NVIDIA TITAN RTX", "titanrtx"},
           {"NVIDIA GeForce RTX 2080 Ti", "rtx2080ti"},
           {"GeForce RTX 2080 Ti", "rtx2080ti"},
           {"NVIDIA GeForce RTX 2080 SUPER", "rtx2080super"},
           {"NVIDIA GeForce RTX 2080 Super", "rtx2080super"},
           {"NVIDIA A2", "a2"},
           {"NVIDIA A10", "a10"},
           {"NVIDIA A10G", "a10g"},
           {"NVIDIA A30", "a30"},
           {"NVIDIA A40", "a40"},
           {"NVIDIA A100-PCIE-40GB", "a100"},
           {"NVIDIA A100 80GB PCIe", "a100"},
           {"NVIDIA A100-SXM4-40GB", "a100"},
           {"NVIDIA A100-SXM4-80GB", "a100"},
           {"NVIDIA A800 40GB Active", "a800"},
           {"NVIDIA PG506-232", "pg506-232"},
           {"NVIDIA RTX A1000", "rtxa1000"},
           {"NVIDIA RTX A6000", "rtxa6000"},
           {"NVIDIA GeForce RTX 3090", "rtx3090"},
           {"NVIDIA GeForce RTX 3090 Ti", "rtx3090ti"},
           {"NVIDIA L4", "l4"},
           {"NVIDIA L40", "l40"},
           {"NVIDIA L40S", "l40s"},
           {"NVIDIA RTX 6000 Ada Generation", "rtx6000ada"},
           {"NVIDIA RTX 4000 SFF Ada Generation", "rtx4000sffada"},
           {"NVIDIA GeForce RTX 4070 Ti SUPER", "rtx4070tisuper"},
           {"NVIDIA GeForce RTX 4090", "rtx4090"},
           {"NVIDIA GeForce RTX 4090 D", "rtx4090d"},
           {"NVIDIA H100 80GB HBM3", "h100"},
           {"NVIDIA H100 PCIe", "h100"},
           {"NVIDIA H100 NVL", "h100"},
           {"NVIDIA H20", "h20"},
           {"NVIDIA H20-3e", "h20-3e"},
           {"NVIDIA H200", "h200"},
           {"NVIDIA H200 NVL", "h200"},
           {"NVIDIA GH200 480GB", "gh200"},
           {"NVIDIA GH200 144G HBM3e", "gh200"},
           {"NVIDIA B200", "b200"},
           {"NVIDIA B300 SXM6 AC", "b300"},
           {"NVIDIA GB10", "gb10"},
           {"NVIDIA GB200", "gb200"},
           {"NVIDIA GeForce RTX 5090", "rtx5090"},
           {"NVIDIA GeForce RTX 5090 D v2", "rtx5090dv2"},
           {"NVIDIA RTX PRO 6000 Blackwell Server Edition", "rtxpro6000server"},
           {"NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", "rtxpro6000maxq"},
       }) {
    CHECK(test::must(gpu_type(name)) == type);
  }
}

TEST_CASE("an error in place of a name gives no type") {
  for (const char* name : {"", " ", "NVIDIA", "N/A", "Unknown", "[N/A]", "[Unknown Error]", "[GPU is lost]"}) {
    CHECK(test::refusal(gpu_type(name)).code == "gpu_probe_failed");
  }
}

}  // namespace sublet::agent
