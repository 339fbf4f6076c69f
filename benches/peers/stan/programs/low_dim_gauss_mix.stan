// Vectorised, in place of a loop over `log_mix`. `rep_vector` lets stanc use its faster layout.
data {
  int N;
  vector[N] y;
}
parameters {
  ordered[2] mu;
  vector<lower=0>[2] sigma;
  real<lower=0, upper=1> theta;
}
model {
  vector[N] first = log(theta / sigma[1]) - 0.5 / square(sigma[1]) * square(y - rep_vector(mu[1], N));
  vector[N] second = log((1 - theta) / sigma[2]) - 0.5 / square(sigma[2]) * square(y - rep_vector(mu[2], N));
  mu ~ normal(0, 2);
  sigma ~ normal(0, 2);
  theta ~ beta(5, 5);
  target += sum(first) + sum(log1p_exp(second - first));
}
