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
}
parameters {
  vector[D] b;
  real Intercept;
  real<lower=0> sigma;
}
model {
  b ~ std_normal();
  Intercept ~ student_t(3, 8, 10);
  sigma ~ student_t(3, 0, 10);
  Y ~ normal_id_glm(Z, Intercept, b, sigma);
}
