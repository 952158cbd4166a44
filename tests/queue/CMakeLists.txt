ringfeed_test(queue_test queue_test.c)
