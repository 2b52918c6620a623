// fmt's own functions, compiled once. Debian has no static libfmt, and header-only use costs seconds in every file.
#include <fmt/format-inl.h>

namespace fmt::detail {

// Each is declared by its type, which differs between fmt's releases.
template decltype(dragonbox::to_decimal<float>) dragonbox::to_decimal<float>;
template decltype(dragonbox::to_decimal<double>) dragonbox::to_decimal<double>;
template decltype(thousands_sep_impl<char>) thousands_sep_impl<char>;
template decltype(decimal_point_impl<char>) decimal_point_impl<char>;
template decltype(vformat_to<char>) vformat_to<char>;
template locale_ref::locale_ref(const std::locale&);
template std::locale locale_ref::get<std::locale>() const;

}  // namespace fmt::detail
