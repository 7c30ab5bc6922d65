#include <fmt/format.h>
#include <png.h>
#include <turbojpeg.h>

#include <memory>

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

Image decode_png(const std::string& bytes) {
  png_image png{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, decltype(&png_image_free)> owner(&png, png_image_free);
  if (png_image_begin_read_from_memory(&png, bytes.data(), bytes.size()) == 0) throw InputError(png.message);
  png.format = PNG_FORMAT_RGBA;
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  Image image = blank_image(png.height, png.width);
  if (png_image_finish_read(&png, nullptr, image.values.data(), 0, nullptr) == 0) throw InputError(png.message);
  return image;
}

Image decode_jpeg(const std::string& bytes) {
  const std::unique_ptr<void, decltype(&tjDestroy)> decoder(tjInitDecompress(), tjDestroy);
  const auto check = [&](int status) {
    if (status != 0) throw InputError(tjGetErrorStr2(decoder.get()));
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
