sublet_library(agent_gate common_sys)
sublet_program(sublet-gate agent_gate)
