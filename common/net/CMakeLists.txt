sublet_library(common_net common_sys OpenSSL::SSL)
file(GLOB internal CONFIGURE_DEPENDS internal/*.cpp)
target_sources(common_net PRIVATE ${internal})
target_link_libraries(common_net PRIVATE Boost::headers)
