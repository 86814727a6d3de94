#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "basalt/client.h"
#include "client/write_pacer.h"
#include "shell/console.h"
#include "shell/input.h"
#include "shell/interrupt.h"
#include "shell/value.h"

namespace basalt::shell {

// How keys and values are shown.
enum class Format : uint8_t { kEscaped, kUtf8, kJson };
Result<Format> ToFormat(const Value& value, std::string_view what);

struct Preferences {
  bool stop_on_error = false;
  Format format = Format::kEscaped;
  bool epoch_timestamps = false;
  // Each until it has been done once.
  bool hint_at_utf8 = true;
  bool hint_at_json = true;
};

// What commands work with. One thread uses it.
class Session {
 public:
  Session(Console& console, Input& standard_input, ClientOptions client_options, Preferences preferences);

  Console& console() { return console_; }
  Input& standard_input() { return standard_input_; }
  // Where statements come from: standard input, or a script that outlives its turn.
  Input& input() { return *input_; }
  void set_input(Input& input) { input_ = &input; }
  bool interactive() const { return input_->interactive(); }
  Preferences& preferences() { return preferences_; }
  client::WritePacer& pacer() { return pacer_; }

  // Nothing connects until one of these is used.
  const Client& client();
  Admin admin() { return client().admin(); }
  // For look-ups. On a terminal they give up early, because Ctrl-C cannot stop them.
  Admin catalog();

  // Asks "question (y/n)?". The answer is the script's next line, if that is one, or else on standard input.
  Result<bool> Confirm(std::string_view question);

 private:
  Console& console_;
  Input* input_;
  Input& standard_input_;
  ClientOptions client_options_;
  Preferences preferences_;
  std::optional<Client> client_;
  client::WritePacer pacer_{SystemClock()};
};

// The outcome of a call, unless Ctrl-C comes first.
template <typename T>
T Await(Future<T> future) {
  while (!future.WaitFor(std::chrono::milliseconds(50))) BASALT_TRY(CheckInterrupt());
  return future.Get();
}

}  // namespace basalt::shell
