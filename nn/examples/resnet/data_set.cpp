#include "resnet/data_set.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <memory>

#include "barq/kernels/error.hpp"

namespace barq::examples {
namespace {

[[noreturn]] void refuse_data(const std::filesystem::path& path, std::string_view cause) {
  throw InputError(fmt::format("cannot use {}: {}. Download or copy it again", path.string(), cause));
}

// With or without .gz; empty if there is neither.
std::filesystem::path find_data(const std::filesystem::path& folder, const std::string& name) {
  for (const char* ending : {"", ".gz"}) {
    if (std::filesystem::is_regular_file(folder / (name + ending))) return folder / (name + ending);
  }
  return {};
}

struct DataFile {
  std::filesystem::path path;
  std::vector<std::uint8_t> bytes;

  DataFile(const std::filesystem::path& folder, const std::string& name) : path(find_data(folder, name)) {
    if (path.empty()) refuse_data(folder / name, "it is missing");
    const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.string().c_str(), "rb"), gzclose);
    if (!file) refuse_data(path, "it cannot be opened");
    std::vector<std::uint8_t> block(1 << 20);
    for (int count = 0; (count = gzread(file.get(), block.data(), static_cast<unsigned>(block.size()))) > 0;) {
      bytes.insert(bytes.end(), block.begin(), block.begin() + count);
    }
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status != Z_OK) refuse_data(path, "it is damaged or cut short");
  }
};

// A record is the class, and then the red, the green and the blue plane.
void append_cifar(const DataFile& file, LabelledImages& images) {
  constexpr std::size_t pixels = 32 * 32;
  constexpr std::size_t record = 1 + 3 * pixels;
  if (file.bytes.empty() || file.bytes.size() % record != 0)
    refuse_data(file.path, "it is not whole records of 3073 bytes");
  images.shape = {32, 32, 3};
  for (std::size_t first = 0; first < file.bytes.size(); first += record) {
    if (file.bytes[first] > 9)
      refuse_data(file.path, fmt::format("record {} has the class {}", first / record + 1, file.bytes[first]));
    images.classes.push_back(file.bytes[first]);
    for (std::size_t at = 0; at < 3 * pixels; ++at)
      images.values.push_back(file.bytes[first + 1 + at % 3 * pixels + at / 3]);
  }
}

// Removes the header of an IDX file of bytes, and gives its sizes.
std::vector<std::size_t> take_idx_header(DataFile& file, std::uint8_t axes) {
  const std::size_t header = 4 + 4 * std::size_t{axes};
  const std::vector<std::uint8_t> magic{0, 0, 8, axes};
  if (file.bytes.size() < header || !std::equal(magic.begin(), magic.end(), file.bytes.begin())) {
    refuse_data(file.path, fmt::format("it is not an IDX file of bytes on {} axes", axes));
  }
  std::vector<std::size_t> sizes(axes);
  for (std::size_t at = 4; at < header; ++at) sizes[at / 4 - 1] = sizes[at / 4 - 1] << 8 | file.bytes[at];
  file.bytes.erase(file.bytes.begin(), file.bytes.begin() + static_cast<std::ptrdiff_t>(header));
  double count = 1;
  for (const std::size_t size : sizes) count *= static_cast<double>(size);
  if (count == 0 || count != static_cast<double>(file.bytes.size())) {
    refuse_data(file.path,
                fmt::format("it has {} values for the shape [{}]", file.bytes.size(), fmt::join(sizes, ", ")));
  }
  return sizes;
}

LabelledImages read_idx(const std::filesystem::path& folder, const std::string& part) {
  DataFile images(folder, part + "-images-idx3-ubyte");
  DataFile labels(folder, part + "-labels-idx1-ubyte");
  const std::vector<std::size_t> sizes = take_idx_header(images, 3);
  if (take_idx_header(labels, 1)[0] != sizes[0]) {
    refuse_data(labels.path, fmt::format("it has {} labels for {} images", labels.bytes.size(), sizes[0]));
  }
  if (sizes[1] != sizes[2])
    throw InputError(
        fmt::format("{} has images of {} x {}. Make them square", images.path.string(), sizes[2], sizes[1]));
  return {{sizes[1], sizes[2], 1}, std::move(images.bytes), {labels.bytes.begin(), labels.bytes.end()}};
}

}  // namespace

DataSet read_data_set(const std::filesystem::path& folder) {
  DataSet data;
  if (!find_data(folder, "data_batch_1.bin").empty()) {
    for (int batch = 1; batch <= 5; ++batch)
      append_cifar({folder, fmt::format("data_batch_{}.bin", batch)}, data.train);
    append_cifar({folder, "test_batch.bin"}, data.test);
  } else if (!find_data(folder, "train-images-idx3-ubyte").empty()) {
    data = {read_idx(folder, "train"), read_idx(folder, "t10k")};
  } else {
    throw InputError(
        fmt::format("{} holds neither data_batch_1.bin nor train-images-idx3-ubyte. Check the path", folder.string()));
  }
  if (data.train.shape.width != data.test.shape.width) {
    throw InputError(
        fmt::format("the training and test images of {} differ in size. Use those of one set", folder.string()));
  }
  return data;
}

void append_augmented(std::span<const float> image, nn::ImageShape shape, const Augmentation& augmentation,
                      kernels::RandomStream& random, std::vector<float>& batch) {
  const auto [height, width, channels] = shape;
  // Differences below zero wrap around, so one comparison tests both ends of a range.
  const auto draw = [&](std::size_t count, std::size_t back) {
    return random.below(static_cast<std::uint32_t>(count)) - back;
  };
  const std::size_t down = draw(2 * augmentation.crop + 1, augmentation.crop);
  const std::size_t right = draw(2 * augmentation.crop + 1, augmentation.crop);
  const std::size_t blank_top = draw(height, augmentation.cutout / 2);
  const std::size_t blank_left = draw(width, augmentation.cutout / 2);
  const bool mirrored = draw(2, 0) == 1 && augmentation.flip;
  const std::size_t first = batch.size();
  batch.resize(first + image.size());
  for (std::size_t y = 0; y < height; ++y) {
    for (std::size_t x = 0; x < width; ++x) {
      const std::size_t column = (mirrored ? width - 1 - x : x) + right;
      const bool blank = y - blank_top < augmentation.cutout && x - blank_left < augmentation.cutout;
      if (blank || y + down >= height || column >= width) continue;
      for (std::size_t channel = 0; channel < channels; ++channel) {
        batch[first + (y * width + x) * channels + channel] = image[((y + down) * width + column) * channels + channel];
      }
    }
  }
}

}  // namespace barq::examples
