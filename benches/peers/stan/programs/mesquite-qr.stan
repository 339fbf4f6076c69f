// The coefficients are sampled in the basis of a QR decomposition, as Stan's user's guide advises.
data {
  int N;
  vector[N] weight, diam1, diam2, canopy_height, total_height, density, group;
}
transformed data {
  vector[N] y = log(weight);
  matrix[N, 7] X = [ones_row_vector(N), log(diam1)', log(diam2)', log(canopy_height)',
                    log(total_height)', log(density)', group']';
  matrix[N, 7] Q = qr_thin_Q(X) * sqrt(N - 1);
  matrix[7, 7] R_inverse = inverse(qr_thin_R(X) / sqrt(N - 1));
}
parameters {
  vector[7] rotated;
  real<lower=0> sigma;
}
model {
  y ~ normal_id_glm(Q, 0, rotated, sigma);
}
generated quantities {
  vector[7] beta = R_inverse * rotated;
}
