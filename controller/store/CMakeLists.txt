sublet_library(controller_store controller_model common_sys SQLite::SQLite3 PostgreSQL::PostgreSQL)
