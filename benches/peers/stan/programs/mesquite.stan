data {
  int N;
  vector[N] weight, diam1, diam2, canopy_height, total_height, density, group;
}
transformed data {
  vector[N] y = log(weight);
  matrix[N, 7] X = [ones_row_vector(N), log(diam1)', log(diam2)', log(canopy_height)',
                    log(total_height)', log(density)', group']';
}
parameters {
  vector[7] beta;
  real<lower=0> sigma;
}
model {
  y ~ normal_id_glm(X, 0, beta, sigma);
}
