// For a platform on which GoogleTest has no death tests.
#pragma once

#define EXPECT_DEATH(statement, pattern) EXPECT_DEATH_IF_SUPPORTED(statement, pattern)
#define ASSERT_DEATH(statement, pattern) ASSERT_DEATH_IF_SUPPORTED(statement, pattern)
