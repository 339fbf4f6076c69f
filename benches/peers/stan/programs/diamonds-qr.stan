// The coefficients are sampled in the basis of a QR decomposition, as Stan's user's guide advises.
data {
  int N;
  int K;
  vector[N] Y;
  matrix[N, K] X;
}
transformed data {
  int D = K - 1;
  matrix[N, D] Z;
  for (k in 1:D) Z[:, k] = X[:, k + 1] - mean(X[:, k + 1]);
  matrix[N, D] Q = qr_thin_Q(Z) * sqrt(N - 1);
  matrix[D, D] R_inverse = inverse(qr_thin_R(Z) / sqrt(N - 1));
}
parameters {
  vector[D] rotated;
  real Intercept;
  real<lower=0> sigma;
}
transformed parameters {
  vector[D] b = R_inverse * rotated;
}
model {
  b ~ std_normal();
  Intercept ~ student_t(3, 8, 10);
  sigma ~ student_t(3, 0, 10);
  Y ~ normal_id_glm(Q, Intercept, rotated, sigma);
}
