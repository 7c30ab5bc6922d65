#pragma once

#include <stdexcept>
#include <string>

namespace barq {

/// A failure that is not the caller's input: a lost device, a full disk. The message names the cause and the mend.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A file, key or argument that is wrong. The message names the cause, the place and the mend.
class InputError : public Error {
 public:
  using Error::Error;
};

/// Something the user should know that does not stop the work. `code` is stable, for scripts.
struct Warning {
  std::string code;
  std::string message;

  bool operator==(const Warning&) const = default;
};

}  // namespace barq
