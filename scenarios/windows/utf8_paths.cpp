// GCC 12.2's std::filesystem::path writes narrow strings as UTF-8, but reads them byte by byte through
// std::codecvt<wchar_t, char>::do_in. The linker sends that call here.
#include <codecvt>

std::codecvt_base::result widen_utf8(const void* facet, std::mbstate_t& state, const char* from, const char* from_end,
                                     const char*& from_next, wchar_t* to, wchar_t* to_end,
                                     wchar_t*& to_next) asm("__wrap_" BARQ_WRAPPED_SYMBOL);

std::codecvt_base::result widen_utf8(const void* /*facet*/, std::mbstate_t& state, const char* from,
                                     const char* from_end, const char*& from_next, wchar_t* to, wchar_t* to_end,
                                     wchar_t*& to_next) {
  return std::codecvt_utf8_utf16<wchar_t>().in(state, from, from_end, from_next, to, to_end, to_next);
}
