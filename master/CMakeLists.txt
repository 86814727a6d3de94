basalt_library(master PROTOBUF USES regionserver coordination PRIVATE Boost::headers)
