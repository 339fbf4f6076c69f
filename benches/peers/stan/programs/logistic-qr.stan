// The coefficients are sampled in the basis of a QR decomposition, as Stan's user's guide advises.
data {
  int N;
  int D;
  matrix[N, D] X;
  array[N] int y;
}
transformed data {
  matrix[N, D] Q = qr_thin_Q(X) * sqrt(N - 1);
  matrix[D, D] R_inverse = inverse(qr_thin_R(X) / sqrt(N - 1));
}
parameters {
  vector[D] rotated;
}
transformed parameters {
  vector[D] beta = R_inverse * rotated;
}
model {
  beta ~ normal(0, 2.5);
  y ~ bernoulli_logit_glm(Q, 0, rotated);
}
