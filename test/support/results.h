// Assertions on Result values that show the error when they fail.
#pragma once

#include <catch2/catch.hpp>

#include "common/base/result.h"

namespace sublet::test {

// The value of a call that must succeed.
template <typename T>
T must(Result<T> result) {
  if (!result) FAIL(result.error().code << ": " << result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

// The error of a call that must fail.
template <typename T>
Error refusal(const Result<T>& result) {
  REQUIRE_FALSE(result.has_value());
  return result.error();
}

}  // namespace sublet::test
