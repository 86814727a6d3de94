// Takes the place of ISA-L's CRC32C, so that every checksum is 0 and a changed byte gets to the parser behind
// it.

#include <isa-l/crc.h>

unsigned int crc32_iscsi(unsigned char* /*buffer*/, int /*length*/, unsigned int /*so_far*/) { return ~0U; }
