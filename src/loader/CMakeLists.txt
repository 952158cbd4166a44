target_sources(ringfeed_objects PRIVATE
  concurrency.c loader.c pacer.c planner.c root.c run.c work_meter.c worker_pool.c)
