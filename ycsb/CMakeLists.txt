basalt_library(ycsb USES mapreduce)
