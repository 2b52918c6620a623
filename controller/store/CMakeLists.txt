sublet_library(controller_store controller_model SQLite::SQLite3)
