sublet_program(sublet-agent agent_runtime common_args)
