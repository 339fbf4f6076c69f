// The coefficients are sampled in the basis of a QR decomposition, as Stan's user's guide advises.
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
  matrix[N, K] Q = qr_thin_Q(X) * sqrt(N - 1);
  matrix[K, K] R_inverse = inverse(qr_thin_R(X) / sqrt(N - 1));
}
parameters {
  real alpha;
  vector[K] rotated;
  real<lower=0> sigma;
}
transformed parameters {
  vector[K] beta = R_inverse * rotated;
}
model {
  alpha ~ normal(0, 10);
  beta ~ normal(0, 10);
  sigma ~ cauchy(0, 2.5);
  later ~ normal_id_glm(Q, alpha, rotated, sigma);
}
