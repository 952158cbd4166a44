add_library(test_support STATIC support.c)
target_link_libraries(test_support PUBLIC ringfeed_internal PkgConfig::CMOCKA)
