ringfeed_test(base_test base_test.c)
ringfeed_test(json_test json_test.c)
