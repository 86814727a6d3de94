basalt_library(mapreduce USES client hdfs
               PRIVATE absl::strings Boost::headers PkgConfig::icu PkgConfig::xxhash simdjson::simdjson ZLIB::ZLIB)
