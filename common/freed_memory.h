#pragma once

namespace basalt {

// The allocator keeps freed memory for ten seconds, in case it is wanted again. This gives it to the kernel
// now.
void ReturnFreedMemory();

}  // namespace basalt
