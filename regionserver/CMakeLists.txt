basalt_library(regionserver PROTOBUF USES storage rpc)
