#include "coordination/lease.h"

#include <gtest/gtest.h>

namespace basalt::coordination {
namespace {

using namespace std::chrono_literals;

TEST(LeaseTest, RunsFromTheWriteBeforeTheLast) {
  Lease lease(20s, 100s);
  EXPECT_EQ(lease.next_renewal(), 105s);
  lease.NoteRenewal(105s, 106s);
  EXPECT_TRUE(lease.IsHeld(117s));
  EXPECT_FALSE(lease.IsHeld(118s));
  EXPECT_EQ(lease.next_renewal(), 111s);
  lease.NoteRenewal(111s, 111s);
  EXPECT_TRUE(lease.IsHeld(122s));
  EXPECT_FALSE(lease.IsHeld(123s));
}

// The session may end just after that write, before ZooKeeper's leader has heard of it.
TEST(LeaseTest, OneWriteAfterALongPauseDoesNotRestoreIt) {
  Lease lease(20s, 100s);
  lease.NoteRenewal(119s, 119s);
  EXPECT_FALSE(lease.IsHeld(119s));
  lease.NoteRenewal(124s, 124s);
  EXPECT_TRUE(lease.IsHeld(124s));
}

TEST(LeaseTest, KeepsToTheShortestTimeoutThatWasGranted) {
  Lease lease(20s, 100s);
  lease.NoteTimeout(10s);
  lease.NoteTimeout(20s);
  EXPECT_TRUE(lease.IsHeld(108s));
  EXPECT_FALSE(lease.IsHeld(109s));
  EXPECT_EQ(lease.next_renewal(), 102500ms);
}

}  // namespace
}  // namespace basalt::coordination
