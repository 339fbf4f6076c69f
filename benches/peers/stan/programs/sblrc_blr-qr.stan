// The coefficients are sampled in the basis of a QR decomposition, as Stan's user's guide advises.
data {
  int N;
  int D;
  matrix[N, D] X;
  vector[N] y;
}
transformed data {
  matrix[N, D] Q = qr_thin_Q(X) * sqrt(N - 1);
  matrix[D, D] R_inverse = inverse(qr_thin_R(X) / sqrt(N - 1));
}
parameters {
  vector[D] rotated;
  real<lower=0> sigma;
}
transformed parameters {
  vector[D] beta = R_inverse * rotated;
}
model {
  beta ~ normal(0, 10);
  sigma ~ normal(0, 10);
  y ~ normal_id_glm(Q, 0, rotated, sigma);
}
