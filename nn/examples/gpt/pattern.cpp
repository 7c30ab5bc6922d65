#include "gpt/pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/format.h>
#include <pcre2.h>

#include "barq/kernels/error.hpp"

namespace barq::examples {

struct Pattern::Compiled {
  std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> code;
};

Pattern::Pattern(const std::string& expression) {
  int error = 0;
  PCRE2_SIZE place = 0;
  Compiled compiled{{pcre2_compile(reinterpret_cast<PCRE2_SPTR>(expression.data()), expression.size(),
                                   PCRE2_UTF | PCRE2_UCP, &error, &place, nullptr),
                     pcre2_code_free}};
  if (!compiled.code) throw Error(fmt::format("PCRE2 refuses the tokenizer's pattern with error {}. Update it", error));
  compiled_ = std::make_shared<const Compiled>(std::move(compiled));
}

std::vector<std::string_view> Pattern::split(std::string_view text) const {
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(pcre2_match_data_create(1, nullptr),
                                                                                  pcre2_match_data_free);
  std::vector<std::string_view> pieces;
  for (std::size_t done = 0; done < text.size();) {
    // The first search checks all of the text.
    const int status = pcre2_match(compiled_->code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), done,
                                   done == 0 ? 0 : PCRE2_NO_UTF_CHECK, match.get(), nullptr);
    if (status <= PCRE2_ERROR_UTF8_ERR1 && status >= PCRE2_ERROR_UTF8_ERR21) {
      throw InputError(
          fmt::format("the text is not UTF-8 at byte {}. Save it as UTF-8", pcre2_get_startchar(match.get()) + 1));
    }
    const bool found = status != PCRE2_ERROR_NOMATCH;
    if (found && status < 0) throw Error(fmt::format("PCRE2 cannot split the text: error {}. Shorten it", status));
    const std::size_t begin = found ? pcre2_get_ovector_pointer(match.get())[0] : text.size();
    const std::size_t end = found ? pcre2_get_ovector_pointer(match.get())[1] : text.size();
    if (begin > done) pieces.push_back(text.substr(done, begin - done));
    if (end > begin) pieces.push_back(text.substr(begin, end - begin));
    done = end;
  }
  return pieces;
}

std::string Pattern::literal(std::string_view text) {
  std::string expression;
  for (const char byte : text) {
    const auto code = static_cast<unsigned char>(byte);
    expression += code < 0x80 ? fmt::format("\\x{:02x}", code) : std::string(1, byte);
  }
  return expression;
}

}  // namespace barq::examples
