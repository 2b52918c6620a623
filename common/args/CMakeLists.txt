sublet_library(common_args common_sys)
target_link_libraries(common_args PRIVATE CLI11::CLI11)
