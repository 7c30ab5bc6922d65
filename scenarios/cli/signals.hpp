#pragma once

#include <atomic>

namespace barq::cli {

/// Makes Ctrl-C and SIGTERM end the program at once with exit_interrupted, and a file size limit fail the write.
void install_signal_handlers();

/// From now on Ctrl-C, SIGTERM and SIGHUP only set the flag, so that the command can save and then give
/// exit_interrupted. Another signal, two seconds or more after the first, ends the program at once.
const std::atomic<bool>& defer_interrupts();

}  // namespace barq::cli
