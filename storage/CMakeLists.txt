basalt_library(storage PROTOBUF
  USES filesystem
  PRIVATE PkgConfig::crypto PkgConfig::icu PkgConfig::lz4 PkgConfig::pcre2 PkgConfig::snappy PkgConfig::zstd ZLIB::ZLIB
          ${ISAL_LIBRARY} atomic)
