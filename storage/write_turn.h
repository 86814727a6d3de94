#pragma once

#include "common/clock.h"

namespace basalt::storage {

// The place of a write among those that are held back.
struct WriteTurn {
  double after_bytes = 0;
  Instant at_the_latest;
};

}  // namespace basalt::storage
