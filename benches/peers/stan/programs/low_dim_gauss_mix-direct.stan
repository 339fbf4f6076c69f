// The densities are added without logarithms, which is quicker and may underflow far from the data.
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
  vector[N] first = exp(-0.5 / square(sigma[1]) * square(y - rep_vector(mu[1], N)));
  vector[N] second = exp(-0.5 / square(sigma[2]) * square(y - rep_vector(mu[2], N)));
  mu ~ normal(0, 2);
  sigma ~ normal(0, 2);
  theta ~ beta(5, 5);
  target += sum(log(theta / sigma[1] * first + (1 - theta) / sigma[2] * second));
}
