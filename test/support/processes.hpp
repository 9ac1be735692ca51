// Child processes, and the mishaps that a test lets them meet.
#pragma once

#include <gtest/gtest.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

namespace heddle::test {

/// A file's name that would not come whole through a shell.
inline const std::string awkward_name = "it's a \"name\"; $(false) $HOME `false` *\\";

/// The child exits with 1 if it raises or an expectation fails.
inline pid_t start_child(const std::function<void()>& work) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("cannot fork");
  if (child > 0) return child;
  EXPECT_NO_THROW(work());
  std::fflush(nullptr);
  _exit(testing::Test::HasFailure() ? 1 : 0);
}

/// Zero for success, and the signal's number for a child that was killed.
inline int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

inline int in_child(const std::function<void()>& work) { return status_of(start_child(work)); }

inline void expect_of_processes(int count, const std::function<void(int)>& work) {
  std::vector<pid_t> children(count);
  for (int i = 0; i < count; ++i) children[i] = start_child([&] { work(i); });
  for (const pid_t child : children) EXPECT_EQ(status_of(child), 0);
}

/// In a child that has given up the capabilities with which root passes over permissions.
inline int as_plain_user(const std::function<void()>& work) {
  return in_child([&] {
    __user_cap_header_struct self{_LINUX_CAPABILITY_VERSION_3, 0};
    const std::array<__user_cap_data_struct, 2> none{};
    ASSERT_EQ(syscall(SYS_capset, &self, none.data()), 0);
    work();
  });
}

/// Until the end of the scope, a write past that size fails as on a full disk, or kills the writer.
class FileSizeLimit {
 public:
  enum Effect { fails, kills };

  explicit FileSizeLimit(rlim_t bytes, Effect effect = fails)
      : handler_(std::signal(SIGXFSZ, effect == fails ? SIG_IGN : +[](int) { raise(SIGKILL); })) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;

 private:
  void (*handler_)(int);
  rlimit before_{};
};

}  // namespace heddle::test
