// Prints the CPU nanoseconds that a gradient of the linked Stan program takes. Its arguments are the
// data file and then a draw, in the order of Stan's columns.

#include <stan/io/json/json_data.hpp>
#include <stan/model/gradient.hpp>
#include <stan/model/model_base.hpp>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <iostream>

stan::model::model_base& new_model(stan::io::var_context&, unsigned int, std::ostream*);

static double nanoseconds() {
  timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return 1e9 * time.tv_sec + time.tv_nsec;
}

int main(int, char** arguments) {
  std::ifstream data_file(arguments[1]);
  stan::json::json_data data(data_file);
  const auto& model = new_model(data, 0, &std::cerr);

  std::vector<std::string> names;
  model.constrained_param_names(names, false, false);
  Eigen::VectorXd natural(names.size()), point, gradient;
  for (int i = 0; i < natural.size(); i++) natural[i] = std::stod(arguments[2 + i]);
  model.unconstrain_array(natural, point, &std::cerr);

  // The best of 100 rounds of about 2 ms, as in `src/gradients.rs`.
  double log_density, best = 1e6;
  for (int round = 0; round < 100; round++) {
    int count = 1 + 2e6 / best;
    double start = nanoseconds();
    for (int i = 0; i < count; i++) stan::model::gradient(model, point, log_density, gradient);
    best = std::min(best, (nanoseconds() - start) / count);
  }
  std::cout << best << '\n';
}
