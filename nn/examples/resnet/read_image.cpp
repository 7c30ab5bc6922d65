#include <fmt/format.h>
#include <png.h>
#include <turbojpeg.h>

#include <memory>
#include <string_view>
#include <vector>

#include "common/files.hpp"
#include "resnet/image.hpp"

namespace barq::examples {
namespace {

// Both decoders give red, green, blue and a fourth channel.
Image blank_image(std::size_t height, std::size_t width) {
  if (height * width == 0 || height * width > 200'000'000) {
    throw InputError(fmt::format("it has {} x {} pixels", width, height));
  }
  return {{height, width, 4}};
}

void read_png_bytes(png_structp png, png_bytep to, std::size_t count) {
  auto& unread = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (unread.copy(reinterpret_cast<char*>(to), count) < count) throw InputError("it is cut short");
  unread.remove_prefix(count);
}

// libpng's simple interface would apply the file's gamma, which timm's loader does not.
Image decode_png(std::string_view bytes) {
  const auto fail = [](png_structp /*png*/, const char* message) { throw InputError(message); };
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, [](png_structp, const char*) {});
  png_infop info = png_create_info_struct(png);
  const std::shared_ptr<void> owner(nullptr, [&](void*) { png_destroy_read_struct(&png, &info, nullptr); });
  png_set_read_fn(png, &bytes, read_png_bytes);
  png_read_info(png, info);
  Image image = blank_image(png_get_image_height(png, info), png_get_image_width(png, info));
  png_set_expand(png);
  png_set_strip_16(png);
  png_set_gray_to_rgb(png);
  png_set_filler(png, 0, PNG_FILLER_AFTER);
  std::vector<png_bytep> rows(image.shape.height);
  for (std::size_t row = 0; row < rows.size(); ++row) rows[row] = &image.values[row * image.shape.width * 4];
  png_read_image(png, rows.data());
  return image;
}

Image decode_jpeg(const std::string& bytes) {
  const std::unique_ptr<void, decltype(&tjDestroy)> decoder(tjInitDecompress(), tjDestroy);
  const auto check = [&](int status) {
    const std::string message = status == 0 ? "" : tjGetErrorStr2(decoder.get());
    // Some cameras pad their files.
    if (status != 0 && message.find("extraneous bytes") == std::string::npos) throw InputError(message);
  };
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  int width = 0;
  int height = 0;
  int sampling = 0;
  int colours = 0;
  check(tjDecompressHeader3(decoder.get(), data, bytes.size(), &width, &height, &sampling, &colours));
  Image image = blank_image(static_cast<std::size_t>(height), static_cast<std::size_t>(width));
  check(tjDecompress2(decoder.get(), data, bytes.size(), image.values.data(), width, 0, height, TJPF_RGBX,
                      TJFLAG_ACCURATEDCT));
  return image;
}

Image decode_image(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  try {
    if (bytes.starts_with("\x89PNG")) return decode_png(bytes);
    if (bytes.starts_with("\xFF\xD8")) return decode_jpeg(bytes);
    throw InputError("its start is of another format");
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("cannot decode {}: {}. Save it again as an RGB PNG or JPEG", path.string(), error.what()));
  }
}

}  // namespace

Image read_image(const std::filesystem::path& path, std::size_t channels) {
  const Image decoded = decode_image(path);
  Image image{{decoded.shape.height, decoded.shape.width, channels}};
  for (std::size_t at = 0; at < image.values.size(); ++at) {
    const std::uint8_t* pixel = &decoded.values[at / channels * 4];
    const int grey = (299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2] + 500) / 1000;
    image.values[at] = channels == 1 ? static_cast<std::uint8_t>(grey) : pixel[at % channels];
  }
  return image;
}

}  // namespace barq::examples
