#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <stdexcept>
#include <vector>

namespace facekit {

// Calls work(0) to work(count - 1), handed out in that order to the caller and threads - 1 others.
template <class Work>
void parallel_for(int count, int threads, const Work& work) {
  if (threads < 1) throw std::invalid_argument("threads must be 1 or more");
  std::atomic<int> next = 0;
  const auto take_work = [&] {
    for (int index = next++; index < count; index = next++) work(index);
  };
  std::vector<std::future<void>> others;
  for (int started = 1; started < std::min(threads, count); ++started) {
    others.push_back(std::async(std::launch::async, take_work));
  }
  take_work();
  for (auto& other : others) other.get();
}

}  // namespace facekit
