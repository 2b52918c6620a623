sublet_library(agent_features agent_system ${MUNGE_LIBRARY})
