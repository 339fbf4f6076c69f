data {
  int K;
  int T;
  vector[T] y;
}
transformed data {
  int N = T - K;
  vector[N] later = y[K + 1:T];
  matrix[N, K] X;
  for (k in 1:K) X[:, k] = y[K + 1 - k:T - k];
}
parameters {
  real alpha;
  vector[K] beta;
  real<lower=0> sigma;
}
model {
  alpha ~ normal(0, 10);
  beta ~ normal(0, 10);
  sigma ~ cauchy(0, 2.5);
  later ~ normal_id_glm(X, alpha, beta, sigma);
}
