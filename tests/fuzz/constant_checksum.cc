// Takes the place of ISA-L's CRCs, so that every checksum is 0 and a changed byte gets to the parser behind
// it.

#include <isa-l/crc.h>
#include <isa-l/crc64.h>

unsigned int crc32_iscsi(unsigned char* /*buffer*/, int /*length*/, unsigned int /*so_far*/) { return ~0U; }

uint64_t crc64_ecma_refl(uint64_t /*so_far*/, const unsigned char* /*buffer*/, uint64_t /*length*/) {
  return 0;
}
