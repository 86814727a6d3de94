basalt_library(rpc PROTOBUF USES common PRIVATE Boost::headers PkgConfig::ssl PkgConfig::crypto)

# Otherwise Asio's calls return their error as well as setting it, and the linter wants both used.
set_source_files_properties(event_loop.cc listener.cc shortcut.cc stream.cc
                            PROPERTIES COMPILE_DEFINITIONS BOOST_ASIO_NO_DEPRECATED)
