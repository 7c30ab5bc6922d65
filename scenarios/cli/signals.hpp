#pragma once

#include <atomic>

namespace barq::cli {

/// Makes Ctrl-C and SIGTERM end the program at once with exit_interrupted, and a file size limit fail the write.
void install_signal_handlers();

/// From now on Ctrl-C, SIGTERM and SIGHUP only set the flag, so that the command can save and then give
/// exit_interrupted. Another signal, two seconds or more after the first, ends the program at once.
void defer_interrupts();
const std::atomic<bool>& interrupt_flag();

}  // namespace barq::cli
