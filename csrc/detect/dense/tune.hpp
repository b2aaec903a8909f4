#include <cstdlib>
inline float tune(const char* n, float v) {
  const char* t = std::getenv(n);
  return t ? std::atof(t) : v;
}
