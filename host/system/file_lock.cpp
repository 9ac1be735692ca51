#include "system/file_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <thread>
#include <utility>

#include "system/files.hpp"

namespace heddle {

FileLock::FileLock(std::string path, std::uint32_t number)
    : path_(std::move(path)),
      number_(number),
      file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666)) {
  if (file_ < 0) fail_to("open " + path_, errno);
}

FileLock::~FileLock() {
  release();  // closing would not, while a forked process has the file open
  close(file_);
}

bool FileLock::take(std::chrono::milliseconds patience) const {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!set(F_WRLCK)) {
    if (errno != EAGAIN && errno != EACCES && errno != EINTR) fail_to("lock " + path_, errno);
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

void FileLock::release() const { set(F_UNLCK); }

bool FileLock::set(short type) const {
  struct flock range{};
  range.l_type = type;
  range.l_start = number_;
  range.l_len = 1;
  return fcntl(file_, F_OFD_SETLK, &range) == 0;
}

}  // namespace heddle
