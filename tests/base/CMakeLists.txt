ringfeed_test(base_test base_test.c)
