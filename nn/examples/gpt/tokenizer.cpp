#include "gpt/tokenizer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <queue>
#include <tuple>

#include "barq/kernels/error.hpp"

namespace barq::examples {
namespace {

using nlohmann::json;

// GPT-2's words. PCRE2's own \s would take in U+180E, which Unicode no longer counts as a space.
constexpr const char* word_pattern = R"('(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\p{White_Space}\p{L}\p{N}]+)"
                                     R"(|\p{White_Space}+(?!\P{White_Space})|\p{White_Space}+)";

// A vocabulary spells a byte as its Latin-1 character, or where that is not visible, as the next from U+0100 on.
std::array<std::string, 256> byte_spellings() {
  std::array<std::string, 256> spellings;
  for (unsigned byte = 0, spare = 0x100; byte < 256; ++byte) {
    const bool visible = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    const unsigned code = visible ? byte : spare++;
    if (code >= 0x80) spellings[byte] += static_cast<char>(0xC0 | code >> 6);
    spellings[byte] += static_cast<char>(code < 0x80 ? code : 0x80 | (code & 0x3F));
  }
  return spellings;
}

std::uint64_t pair_key(Token left, Token right) {
  return std::uint64_t{static_cast<std::uint32_t>(left)} << 32 | static_cast<std::uint32_t>(right);
}

[[noreturn]] void refuse_setting(std::string_view key, const json& value) {
  throw InputError(fmt::format("{} is {}, which this example does not implement. Use a tokenizer like GPT-2's", key,
                               value.dump().substr(0, 80)));
}

void require_unset(const json& object, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    const json value = object.value(key, json());
    if (!value.is_null() && value != json(false) && value != json("")) refuse_setting(key, value);
  }
}

}  // namespace

Tokenizer::Tokenizer(const json& description) {
  require_unset(description, {"normalizer"});
  const json after = description.value("post_processor", json());
  const bool adds_nothing = after.is_null() || after.at("type") == "ByteLevel" ||
                            (after.at("type") == "TemplateProcessing" && after.at("single").size() == 1);
  if (!adds_nothing) refuse_setting("post_processor", after);
  read_splitter(description.at("pre_tokenizer"));
  read_model(description.at("model"));
  read_added_tokens(description.at("added_tokens"));
}

void Tokenizer::read_splitter(const json& splitter) {
  if (splitter.is_null()) refuse_setting("pre_tokenizer", splitter);
  const json steps = splitter.at("type") == "Sequence" ? splitter.at("pretokenizers") : json::array({splitter});
  if (steps.empty() || steps.back().at("type") != "ByteLevel") refuse_setting("pre_tokenizer", splitter);
  for (const json& step : steps) {
    if (&step == &steps.back()) {
      require_unset(step, {"add_prefix_space"});
      if (step.value("use_regex", true)) splitters_.emplace_back(word_pattern);
    } else if (step.at("type") == "Digits") {
      splitters_.emplace_back(step.at("individual_digits").get<bool>() ? R"(\p{N})" : R"(\p{N}+)");
    } else {
      refuse_setting("pre_tokenizer", step);
    }
  }
}

void Tokenizer::read_model(const json& model) {
  if (model.value("type", "BPE") != "BPE") refuse_setting("the model's type", model.at("type"));
  require_unset(model, {"dropout", "unk_token", "continuing_subword_prefix", "end_of_word_suffix", "byte_fallback",
                        "ignore_merges"});
  const auto tokens = model.at("vocab").get<std::unordered_map<std::string, Token>>();
  const std::array<std::string, 256> spellings = byte_spellings();
  std::unordered_map<std::string_view, char> bytes_spelt;
  for (std::size_t byte = 0; byte < spellings.size(); ++byte) {
    bytes_spelt[spellings[byte]] = static_cast<char>(byte);
    byte_tokens_[byte] = tokens.contains(spellings[byte]) ? tokens.at(spellings[byte]) : -1;
  }
  for (const auto& [spelling, token] : tokens) {
    std::string bytes;
    for (std::size_t at = 0; at < spelling.size();) {
      const std::string_view letter = std::string_view(spelling).substr(at, (spelling[at] & 0x80) != 0 ? 2 : 1);
      bytes += bytes_spelt.contains(letter) ? std::string_view(&bytes_spelt.at(letter), 1) : letter;
      at += letter.size();
    }
    set_bytes(token, std::move(bytes));
  }
  std::size_t rank = 0;
  for (const json& merge : model.at("merges")) {
    const std::string both = merge.is_array() ? merge.at(0).get<std::string>() + ' ' + merge.at(1).get<std::string>()
                                              : merge.get<std::string>();
    const std::string left = both.substr(0, both.find(' '));
    const std::string right = both.substr(std::min(left.size() + 1, both.size()));
    if (!tokens.contains(left) || !tokens.contains(right) || !tokens.contains(left + right)) {
      throw InputError(fmt::format("the merge {} is not in the vocabulary. Download the file again", merge.dump()));
    }
    merges_[pair_key(tokens.at(left), tokens.at(right))] = {rank++, tokens.at(left + right)};
  }
}

void Tokenizer::read_added_tokens(const json& tokens) {
  std::vector<std::string> literals;
  for (const json& token : tokens) {
    require_unset(token, {"single_word", "lstrip", "rstrip"});
    const auto content = token.at("content").get<std::string>();
    if (content.empty()) continue;
    set_bytes(added_[content] = token.at("id").get<Token>(), content);
    literals.push_back(Pattern::literal(content));
  }
  // Of those that start at one place, the longest wins.
  std::sort(literals.begin(), literals.end(), std::greater<>());
  if (!literals.empty()) added_pattern_ = Pattern(fmt::format("{}", fmt::join(literals, "|")));
}

void Tokenizer::set_bytes(Token token, std::string bytes) {
  if (token < 0 || token >= 1 << 24)
    throw InputError(fmt::format("a token has the number {}. Download the file again", token));
  const auto place = static_cast<std::size_t>(token);
  bytes_.resize(std::max(bytes_.size(), place + 1));
  bytes_[place] = std::move(bytes);
}

json Tokenizer::of_bytes() {
  json description = json::parse(R"({"version": "1.0", "model": {"type": "BPE", "vocab": {}, "merges": []},
      "added_tokens": [{"id": 256, "content": "<|endoftext|>", "special": true, "normalized": false,
                        "single_word": false, "lstrip": false, "rstrip": false}],
      "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true}})");
  description["decoder"] = description["pre_tokenizer"];
  Token token = 0;
  for (const std::string& spelling : byte_spellings()) description["model"]["vocab"][spelling] = token++;
  return description;
}

std::vector<Token> Tokenizer::encode(std::string_view text) const {
  std::vector<Token> tokens;
  const std::function<void(std::string_view, std::size_t)> append = [&](std::string_view piece, std::size_t splitter) {
    if (splitter == splitters_.size()) return append_word(piece, tokens);
    for (const std::string_view part : splitters_[splitter].split(piece)) append(part, splitter + 1);
  };
  for (const std::string_view piece : added_pattern_.split(text)) {
    if (const auto added = added_.find(std::string(piece)); added != added_.end()) {
      tokens.push_back(added->second);
    } else {
      append(piece, 0);
    }
  }
  return tokens;
}

// Merges the pair of the lowest rank, and the leftmost among equals, until none is left.
void Tokenizer::append_word(std::string_view word, std::vector<Token>& tokens) const {
  struct Symbol {
    Token token;  // -1 once it has joined the one before
    std::size_t previous;
    std::size_t next;
  };
  std::vector<Symbol> symbols;
  for (const char byte : word) {
    const Token token = byte_tokens_[static_cast<unsigned char>(byte)];
    if (token >= 0) symbols.push_back({token, symbols.size() - 1, symbols.size() + 1});
  }
  const auto merge_at = [&](std::size_t left) -> const Merge* {
    if (left >= symbols.size() || symbols[left].next >= symbols.size()) return nullptr;
    const auto found = merges_.find(pair_key(symbols[left].token, symbols[symbols[left].next].token));
    return found == merges_.end() ? nullptr : &found->second;
  };
  using Candidate = std::pair<std::size_t, std::size_t>;  // rank and place
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
  const auto offer = [&](std::size_t left) {
    if (const Merge* merge = merge_at(left)) candidates.emplace(merge->rank, left);
  };
  for (std::size_t left = 0; left < symbols.size(); ++left) offer(left);
  while (!candidates.empty()) {
    const auto [rank, left] = candidates.top();
    candidates.pop();
    const Merge* merge = merge_at(left);
    if (merge == nullptr || merge->rank != rank) continue;
    Symbol& right = symbols[symbols[left].next];
    right.token = -1;
    symbols[left].token = merge->result;
    symbols[left].next = right.next;
    if (right.next < symbols.size()) symbols[right.next].previous = left;
    offer(symbols[left].previous);
    offer(left);
  }
  for (const Symbol& symbol : symbols) {
    if (symbol.token >= 0) tokens.push_back(symbol.token);
  }
}

std::string Tokenizer::bytes(Token token) const {
  const auto place = static_cast<std::size_t>(token);
  return place < bytes_.size() ? bytes_[place] : std::string();
}

}  // namespace barq::examples
