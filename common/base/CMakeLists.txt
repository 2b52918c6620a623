sublet_library(common_base sublet_proto OpenSSL::Crypto)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS SUBLET_VERSION="${PROJECT_VERSION}"
                                                   SKIP_PRECOMPILE_HEADERS ON)
