// Centred, as on ergodic's side, which needs no loop.
data {
  int T;
  vector[T] y;
}
transformed data {
  vector[T] squares = square(y);
}
parameters {
  real mu;
  real<lower=-1, upper=1> phi;
  real<lower=0> sigma;
  vector[T] h;
}
model {
  mu ~ cauchy(0, 10);
  sigma ~ cauchy(0, 5);
  h[1] ~ normal(mu, sigma / sqrt(1 - square(phi)));
  h[2:T] ~ normal(mu * (1 - phi) + phi * h[1:T - 1], sigma);
  target += -0.5 * (sum(h) + dot_product(squares, exp(-h)));
}
