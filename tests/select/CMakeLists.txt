ringfeed_test(select_selector selector_test.c)
ringfeed_test(select_pattern pattern_test.c)
ringfeed_fuzzer(ignore_fuzzer ignore_fuzzer.c)
